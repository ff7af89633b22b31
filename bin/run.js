#!/usr/bin/env node
const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 22 || (major === 22 && minor < 19)) {
  console.error(`sf subset needs Node 22.19 or later, as sf does; this is Node ${process.versions.node}.`);
  process.exit(1);
}

// Not awaited: oclif waits for a flush that never comes if the reader of a pipe has left, which Node would report.
const { execute } = await import('@oclif/core');
void execute({ dir: import.meta.url });
