// Builds what the demo can start without.

import { buildSimulatorIfPossible } from './build-card.mjs';
import { buildAddon } from './build-core.mjs';
import { main } from './lib/run.mjs';

await main(buildSimulatorIfPossible, buildAddon);
