// Replicas made of the server's own parts, on shared stores and each with a clock of its own.

import { epochAt, epochStart } from '../../../common/src/epochs.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { entropy } from '../../src/bytes.ts';
import { parseConfig } from '../../src/config.ts';
import { FailureLimit } from '../../src/failure-limit.ts';
import { RedisHeldTokens } from '../../src/held-tokens/redis.ts';
import { generationsOf } from '../../src/keys/generations.ts';
import { Keyring } from '../../src/keys/keyring.ts';
import { memoryLedger } from '../../src/ledger/memory.ts';
import { initializeLedger } from '../../src/ledger/open.ts';
import { describeMismatch } from '../../src/ledger/place.ts';
import { redisLedger } from '../../src/ledger/redis.ts';
import { withLedgerHelpers } from '../../src/ledger/store.ts';
import { Sessions } from '../../src/sessions/sessions.ts';
import { createVouchers } from '../../src/vouchers/billing.ts';
import { Registration } from '../../src/vouchers/registration.ts';
import { many, random as randomBytes } from '../support/device.ts';
import { CONFIG, testClock } from '../support/world.ts';

const REPLICAS = 3;
const LEDGER_CALLS = { readMany: 'read', range: 'read', count: 'read', write: 'write' };
const TOKEN_CALLS = { claim: 'claim', extend: 'claim', contest: 'claim' };
const config = parseConfig({ ...CONFIG, plans: [{ id: 'standard' }] });
const logger = { info() {}, warn() {}, error() {} };
/** The real queue's threads would finish in an order that the seed does not decide. */
const queue = {
  verify: async (_lane, key, message) => key.verifier.verify([message], entropy())[0],
};

export class Cluster {
  time = testClock().time;
  /** How far each replica's clock is ahead, and the embedded token store's. */
  skews = many(REPLICAS, () => 0);
  storeSkew = 0;
  /** What seed.json holds. A replica reads it when it starts. */
  seed = generationsOf(randomBytes());
  readonly replicas = many(REPLICAS, () => ({ isDead: true }));
  /** Told of every ticket that is signed, whether or not its reply arrives. */
  onGrant = (_grant, _replicaEpoch) => {};

  /** `parts` are the modules in which a test may have planted a bug. */
  constructor(
    private readonly network,
    private readonly random,
    private readonly parts,
    private readonly redis?,
  ) {}

  async open() {
    this.keys = await this.#loadKeys();
    this.terms = {
      ...this.keys.calendar,
      serviceId: this.keys.serviceId,
      maxAhead: config.maxAhead,
    };
    this.ledger = this.redis ? redisLedger(this.redis, this.keys.serviceId) : memoryLedger();
    await this.loseTokens();
  }

  get epoch() {
    return epochAt(this.terms, this.time);
  }

  get epochMs() {
    return epochStart(this.terms, 1);
  }

  /** The orders as they truly are, seen past the network. */
  get vouchers() {
    return createVouchers(this.keys, this.ledger, () => this.time);
  }

  /** As a restart of the store does. */
  async loseTokens() {
    this.tokens?.close?.();
    if (!this.redis) {
      this.tokens = new this.parts.MemoryHeldTokens(
        this.terms,
        () => this.time + this.storeSkew,
        logger,
      );
      return;
    }
    const keys = await this.redis.run((client) => client.keys('anonpass:*:[tc]:*'));
    if (keys.length > 0) await this.redis.run((client) => client.del(keys));
    this.tokens = new RedisHeldTokens(this.terms, this.redis);
  }

  /** Starts every replica that is down, or with `all` restarts each. */
  async startReplicas({ all = false } = {}) {
    this.keys = await this.#loadKeys();
    const down = [...this.replicas.keys()].filter((i) => all || this.replicas[i].isDead);
    await this.network.runAll(down.map((i) => this.#start(i)));
  }

  /** Sends a request to any replica. Gives `{ value }`, or `{ code }` if it was refused or cut off. */
  async send(request) {
    const replica = this.random.pick(this.replicas);
    try {
      if (replica.isDead) return { code: 'store_unavailable' };
      const value = await request(replica);
      return replica.isDead ? { code: 'store_unavailable' } : { value };
    } catch (error) {
      if (error instanceof AnonPassError) return { code: error.code };
      throw error;
    }
  }

  close() {
    this.tokens.close?.();
  }

  #loadKeys() {
    return this.parts.SeedKeys.load({ seed: this.seed, config });
  }

  async #start(i) {
    const { keys, network } = this;
    this.replicas[i].keyring?.releaseKeys();
    const replica = { isDead: false };
    this.replicas[i] = replica;
    const now = () => this.time + this.skews[i];
    const store = withLedgerHelpers(network.connect(replica, () => this.ledger, LEDGER_CALLS));
    try {
      const options = { keys, logger, role: 'server' };
      const { identity } = await initializeLedger({ store }, options);
      const mismatch = (found) => describeMismatch(options, identity.ledgerId, found);
      const ledger = this.parts.guardLedger(store, { identity, keys, logger, mismatch });
      const keyring = new Keyring(keys, now());
      const heldTokens = network.connect(replica, () => this.tokens, TOKEN_CALLS);
      const sessions = new Sessions({
        keyring,
        heldTokens,
        queue,
        failures: new FailureLimit(0, now),
        now,
      });
      sessions.listeners.push((grant) => this.onGrant(grant, epochAt(this.terms, now())));
      Object.assign(replica, {
        keyring,
        sessions,
        service: () => keyring.at(now()).service,
        vouchers: createVouchers(keys, ledger, now),
        registration: new Registration(keys, keyring, ledger, now),
      });
    } catch (error) {
      if (!(error instanceof AnonPassError)) throw error;
      replica.isDead = true;
    }
  }
}
