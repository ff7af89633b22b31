// The child process of spawnSubset.
import { flush, handle } from '@oclif/core';
import { loadCommand } from './loadCommand.ts';

// SfCommand answers a signal by throwing oclif's exit error from the handler.
process.on('uncaughtException', (error) => void handle(error));

const [name, ...args] = process.argv.slice(2);
const { Command, config } = await loadCommand(name);
await Command.run(args, config).then(() => flush(), handle);
