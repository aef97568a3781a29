// Imports of earlier releases used a member's e-mail address as the order id. To erase such a
// member, the order needs a new id everywhere in the ledger.

import { type Ledger, pagesOf } from '../ledger/store.ts';
import { randomOrderId } from './granting.ts';
import type { OrderTransaction } from './order-transaction.ts';
import { CODE_PREFIX, DEVICE_PREFIX, deviceKey, historyKey, type OrderRecord } from './record.ts';

/**
 * Finds the code and device index entries that point to an order. The record does not list its
 * earlier codes and devices, so this scans both indexes.
 */
export async function indexKeysPointingTo(ledger: Ledger, orderId: string): Promise<string[]> {
  const quoted = JSON.stringify(orderId);
  const keys: string[] = [];
  for (const prefix of [CODE_PREFIX, DEVICE_PREFIX]) {
    for await (const entries of pagesOf(ledger, prefix)) {
      for (const [key, value] of entries) if (value.includes(quoted)) keys.push(key);
    }
  }
  return keys;
}

/** Gives the record a random id. Its link and devices go on working. */
export async function giveRandomId(
  transaction: OrderTransaction,
  record: OrderRecord,
  indexKeys: string[],
): Promise<void> {
  const [formerId, orderId] = [record.orderId, randomOrderId()];
  // A device may have joined since `indexKeys` was collected.
  const currentDeviceKeys = record.seats.flatMap(({ device }) => (device ? deviceKey(device) : []));
  for (const key of new Set([...indexKeys, ...currentDeviceKeys])) {
    await transaction.editList<unknown>(key, (items) =>
      items.map((item) => (item === formerId ? orderId : item)),
    );
  }
  transaction.set(historyKey(orderId), await transaction.get(historyKey(formerId)));
  transaction.set(historyKey(formerId), undefined);
  record.orderId = orderId;
}
