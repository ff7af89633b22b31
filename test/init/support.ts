import { expect } from 'chai';
import { subset, workspace } from '../support/index.ts';

export const deal = { Name: 'Deal', StageName: 'Prospecting', CloseDate: '2030-01-31' };

/** Runs a command that must exit with 0. */
export async function succeed(command: string, org, folder, ...flags: string[]) {
  const outcome = await subset(command, '--target-org', org.username, '--dir', folder.dir, flags);
  const failedRows = folder.exists('reports/failed-rows.csv') ? folder.read('reports/failed-rows.csv') : '';
  expect(outcome.status, `${command}: ${outcome.error?.stack ?? failedRows}`).to.equal(0);
  return outcome;
}

export async function init(source, ...flags: string[]) {
  const folder = workspace();
  const { result, warnings } = await succeed('init', source, folder, ...flags);
  const names = result.objects.map(({ name }) => name);
  return { folder, result, warnings, names, plan: JSON.parse(folder.read('export.json')) };
}

export async function exportAndImport(source, target, folder) {
  await succeed('export', source, folder);
  return succeed('import', target, folder, '--no-prompt');
}

export const valuesOf = (org, object: string, field = 'Name') =>
  org
    .rows(object)
    .map((record) => record[field])
    .sort();
