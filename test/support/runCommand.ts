// The child process of spawnSubset.
import { flush, handle } from '@oclif/core';
import { loadCommand } from './loadCommand.ts';

const [name, ...args] = process.argv.slice(2);
const { Command, config } = await loadCommand(name);
await Command.run(args, config).then(() => flush(), handle);
