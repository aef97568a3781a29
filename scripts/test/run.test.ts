import { expect, test, vi } from 'vitest';
import { runEvery, runQuietly } from '../lib/run.mjs';

test('the steps after a failed one still run, and then every failure is named', async () => {
  vi.spyOn(console, 'error').mockImplementation(() => {});
  const last = vi.fn();
  const fail = (message) => () => Promise.reject(new Error(message));
  await expect(runEvery({ One: fail('a'), Two: fail('b'), Three: last })).rejects.toThrow(
    'One: a\nTwo: b',
  );
  expect(last).toHaveBeenCalledOnce();
});

test("a quiet program's messages come out when it fails", async () => {
  expect(await runQuietly('sh', ['-c', 'echo result; echo warning >&2'])).toBe('result\n');
  await expect(runQuietly('sh', ['-c', 'echo $((6 * 7)) >&2; exit 1'])).rejects.toThrow('42');
});
