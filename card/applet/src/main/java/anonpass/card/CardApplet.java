package anonpass.card;

import javacard.framework.APDU;
import javacard.framework.Applet;
import javacard.framework.ISO7816;
import javacard.framework.ISOException;
import javacard.framework.JCSystem;
import javacard.framework.Util;

/** The attribute card's commands, which docs/developers/card-protocol.md lists. None reads the credential back. */
public final class CardApplet extends Applet {
  private static final byte CLA = (byte) 0x80;
  private static final byte INS_STORE = 0x10;
  private static final byte INS_LOCK = 0x12;
  private static final byte INS_SHOW = 0x20;
  private static final byte INS_CONTINUE = 0x22;

  private static final short SW_ALREADY_PERSONALIZED = 0x6A89;

  /** What fits the smallest APDU buffer that a card may have. */
  private static final short MAX_COMMAND_DATA = 128;
  /** No presentation is exactly this long or twice as long, so a full part means one more. */
  private static final short PART_SIZE = 240;

  private static final byte ALLOW_CONTACTLESS_ISSUE = 1;

  private final Scalars scalars = new Scalars();
  private final Credential credential = new Credential();
  private final Prover prover = new Prover(credential, scalars);
  private final short[] unsent =
      JCSystem.makeTransientShortArray((short) 1, JCSystem.CLEAR_ON_DESELECT);
  private final boolean contactlessIssue;

  private CardApplet(boolean contactlessIssue) {
    this.contactlessIssue = contactlessIssue;
  }

  /** `parameters` holds the AID, control information and applet data, each behind its length. */
  public static void install(byte[] parameters, short aidAt, byte length) {
    short controlAt = after(parameters, aidAt);
    short dataAt = after(parameters, controlAt);
    boolean contactlessIssue =
        parameters[dataAt] == 1 && parameters[(short) (dataAt + 1)] == ALLOW_CONTACTLESS_ISSUE;
    new CardApplet(contactlessIssue).register(parameters, (short) (aidAt + 1), parameters[aidAt]);
  }

  public void process(APDU apdu) {
    // The rest of a presentation is there for the very next command only.
    short rest = unsent[0];
    unsent[0] = 0;
    if (selectingApplet()) {
      return;
    }
    byte[] buffer = apdu.getBuffer();
    if (buffer[ISO7816.OFFSET_CLA] != CLA) {
      ISOException.throwIt(ISO7816.SW_CLA_NOT_SUPPORTED);
    }
    switch (buffer[ISO7816.OFFSET_INS]) {
      case INS_STORE:
        store(apdu, buffer);
        break;
      case INS_LOCK:
        lock(buffer);
        break;
      case INS_SHOW:
        show(apdu, buffer);
        break;
      case INS_CONTINUE:
        sendRest(apdu, buffer, rest);
        break;
      default:
        ISOException.throwIt(ISO7816.SW_INS_NOT_SUPPORTED);
    }
  }

  private void store(APDU apdu, byte[] buffer) {
    requireBlank();
    // The credential arrives in the clear, and anyone nearby can listen to a radio link.
    byte medium = (byte) (APDU.getProtocol() & APDU.PROTOCOL_MEDIA_MASK);
    if (medium != APDU.PROTOCOL_MEDIA_DEFAULT && !contactlessIssue) {
      ISOException.throwIt(ISO7816.SW_SECURITY_STATUS_NOT_SATISFIED);
    }
    short offset = Util.getShort(buffer, ISO7816.OFFSET_P1);
    credential.write(offset, buffer, ISO7816.OFFSET_CDATA, receive(apdu));
  }

  private void lock(byte[] buffer) {
    requireBlank();
    requireNoParameters(buffer);
    if (buffer[ISO7816.OFFSET_LC] != 0) {
      ISOException.throwIt(ISO7816.SW_WRONG_LENGTH);
    }
    credential.lock(scalars);
  }

  private void show(APDU apdu, byte[] buffer) {
    requireNoParameters(buffer);
    if (!credential.isLocked()) {
      ISOException.throwIt(ISO7816.SW_CONDITIONS_NOT_SATISFIED);
    }
    short length = prover.show(buffer, receive(apdu));
    if (length > PART_SIZE) {
      unsent[0] = (short) (length - PART_SIZE);
      length = PART_SIZE;
    }
    send(apdu, (short) 0, length);
  }

  private void sendRest(APDU apdu, byte[] buffer, short rest) {
    requireNoParameters(buffer);
    if (rest == 0) {
      ISOException.throwIt(ISO7816.SW_CONDITIONS_NOT_SATISFIED);
    }
    send(apdu, PART_SIZE, rest);
  }

  private void send(APDU apdu, short from, short length) {
    apdu.setOutgoing();
    apdu.setOutgoingLength(length);
    apdu.sendBytesLong(prover.presentation, from, length);
  }

  private void requireBlank() {
    if (credential.isLocked()) {
      ISOException.throwIt(SW_ALREADY_PERSONALIZED);
    }
  }

  private static void requireNoParameters(byte[] buffer) {
    if (Util.getShort(buffer, ISO7816.OFFSET_P1) != 0) {
      ISOException.throwIt(ISO7816.SW_INCORRECT_P1P2);
    }
  }

  /** Gathers the command's data, which may come in pieces, in the buffer. Returns its length. */
  private static short receive(APDU apdu) {
    short received = apdu.setIncomingAndReceive();
    short length = apdu.getIncomingLength();
    if (length > MAX_COMMAND_DATA) {
      ISOException.throwIt(ISO7816.SW_WRONG_LENGTH);
    }
    while (received < length) {
      received += apdu.receiveBytes((short) (ISO7816.OFFSET_CDATA + received));
    }
    return length;
  }

  private static short after(byte[] parameters, short lengthAt) {
    return (short) ((short) (lengthAt + 1) + parameters[lengthAt]);
  }
}
