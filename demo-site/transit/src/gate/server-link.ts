// What the gate's page asks of its server. A short outage or a lost reply only delays the answer.

import type { CardTray, Verdict } from '../../../src/transit/verdict.ts';
import { pause } from '../shared/pause.ts';

const SCAN_TIMEOUT_MS = 4000;
/** A simulated card has to start first. */
const CARD_TIMEOUT_MS = 20_000;
const RETRY_MS = 500;
/** How long a rider waits before the gate gives up. */
const PATIENCE_MS = 10_000;

/**
 * The attempt ids of codes that got no verdict. The server may have admitted one of them all the
 * same, and under a new id it would be refused as used.
 */
const unanswered = new Map<string, string>();

async function ask<Reply>(path: string, timeoutMs: number, init?: RequestInit): Promise<Reply> {
  const signal = AbortSignal.timeout(timeoutMs);
  const reply = await fetch(`${location.pathname}/${path}`, { ...init, signal });
  if (!reply.ok) throw new Error(`The gate answered ${reply.status}`);
  return reply.json();
}

async function persist(attempt: () => Promise<Verdict>): Promise<Verdict> {
  const deadline = performance.now() + PATIENCE_MS;
  while (performance.now() < deadline) {
    const verdict = await attempt().catch(() => undefined);
    if (verdict && !verdict.undecided) return verdict;
    await pause(RETRY_MS);
  }
  return attempt();
}

const post = (type: string, body: BodyInit): RequestInit => ({
  method: 'POST',
  headers: { 'content-type': type },
  body,
});

export async function checkScan(scan: Uint8Array<ArrayBuffer>): Promise<Verdict> {
  const key = scan.join();
  const attemptId = unanswered.get(key) ?? crypto.getRandomValues(new Uint32Array(4)).join('-');
  unanswered.set(key, attemptId);
  const verdict = await persist(() =>
    ask(`scan?attempt=${attemptId}`, SCAN_TIMEOUT_MS, post('application/anonpass', scan)),
  );
  if (!verdict.undecided) unanswered.delete(key);
  return verdict;
}

export function tapCard(card: string): Promise<Verdict> {
  return persist(() =>
    ask('tap', CARD_TIMEOUT_MS, post('application/json', JSON.stringify({ card }))),
  );
}

export const cardTray = (): Promise<CardTray> => ask('cards', CARD_TIMEOUT_MS);
