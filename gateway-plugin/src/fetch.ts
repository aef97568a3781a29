// `anonpass/fetch`, for whatever takes a Request and gives a Response on Node, such as Hono and Next.js.

import { FetchGuard, type FetchOptions } from './adapters/fetch/guard.ts';
import { Gate } from './gate/gate.ts';
import { checked, type GateOptions, type GuardOptions, type Visitor } from './options.ts';
import { type PathRule, PathRules, PathRulesSchema } from './paths/rules.ts';

export type { Budgets, GuardOptions, Links, Refusal, Throttle, Visitor } from './options.ts';
export type { PathRule };

export interface AnonPassOptions extends GateOptions, FetchOptions {}

/** Arguments after the request are passed on as they are. */
type Wrap<Settings> = <Given extends Request, Rest extends unknown[]>(
  handler: (request: Given, ...rest: Rest) => Response | Promise<Response>,
  settings?: Settings,
) => (request: Given, ...rest: Rest) => Promise<Response>;

export interface AnonPass {
  /** Wraps a whole site: serves `/.well-known/anonpass`, and guards what the rules do not open. */
  readonly protect: Wrap<readonly PathRule[]>;
  /** Wraps one handler. */
  readonly guard: Wrap<GuardOptions>;
  /** Behind a guard, for a request that came with a fitting session. */
  visitor(request: Request): Visitor | undefined;
  /** Rejects while the directory or the store is out of reach. */
  ready(): Promise<void>;
  /** Cuts the guarded responses still in flight. It leaves the auth server open. */
  close(): Promise<void>;
}

export function anonpass(options: AnonPassOptions): AnonPass {
  const gate = new Gate(options);
  const guard = new FetchGuard(gate, options);
  return {
    protect(handler, paths = []) {
      const entries = checked(PathRulesSchema, paths, 'Anon-Pass path rules');
      const rules = new PathRules(entries, (each) => gate.rule(each));
      const rule = ({ target }: { target: string }) => rules.ruleFor(target);
      return (request, ...rest) => guard.run(request, rule, () => handler(request, ...rest));
    },
    guard(handler, guardOptions = {}) {
      const fixedRule = gate.rule(guardOptions);
      const rule = () => fixedRule;
      return (request, ...rest) => guard.run(request, rule, () => handler(request, ...rest));
    },
    visitor: (request) => guard.visitor(request),
    ready: () => gate.ready(),
    close: () => gate.close(),
  };
}

export default anonpass;
