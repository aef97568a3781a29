// One build serves both of the test's set-ups. It writes manual.js from the publisher's guide.
const manual = process.env.WITH_PROXY ? await import('./manual.js') : undefined;

export const proxy = (request) => manual?.proxy(request);
