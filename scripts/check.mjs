import { lint, typecheck } from './lib/checks.mjs';
import { buildProduct } from './lib/product.mjs';
import { main } from './lib/run.mjs';
import { runQuickTests } from './lib/suites.mjs';
import { FOR_QUICK_CHECKS, installTestPrograms } from './lib/test-programs.mjs';

const prepare = () => installTestPrograms(FOR_QUICK_CHECKS, buildProduct);

await main(prepare, typecheck, lint, runQuickTests);
