import { main } from './lib/run.mjs';
import { prepareForAllTests, runAllTests } from './lib/suites.mjs';

await main(prepareForAllTests, runAllTests);
