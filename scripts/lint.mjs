import './build.mjs';
import { lint } from './lib/checks.mjs';
import { main } from './lib/run.mjs';

await main(lint);
