import './build.mjs';
import { typecheck } from './lib/checks.mjs';
import { main } from './lib/run.mjs';

await main(typecheck);
