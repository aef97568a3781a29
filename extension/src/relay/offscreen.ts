// Loads the relay page in a credentialless frame, whose connections nothing else shares.

const frame = document.createElement('iframe');
frame.setAttribute('credentialless', '');
frame.src = `relay.html${location.hash}`;
document.body.append(frame);

export {};
