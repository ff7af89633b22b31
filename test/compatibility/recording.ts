// A recording is a working directory exactly as a release left it, with the records that its orgs held at that moment.
import { readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { startOrg, workspace } from '../support/index.ts';

const OBJECTS = [
  'Account',
  'Contact',
  'Lead',
  'ContentDocument',
  'ContentVersion',
  'ContentDocumentLink',
  'Attachment',
  'Note',
];

const pathOf = (release: string, name: string) => join(import.meta.dirname, release, `${name}.json.gz`);

const storable = (record) =>
  Object.fromEntries(
    Object.entries(record)
      .filter(([, value]) => value !== null)
      .map(([field, value]) => [field, Buffer.isBuffer(value) ? value.toString('base64') : value]),
  );

const contentsOf = (org) => ({
  orgId: org.id,
  createdDate: org.rows('Organization')[0].CreatedDate,
  user: storable({ ...org.row(org.userId), ProfileId: null }),
  records: Object.fromEntries(OBJECTS.map((object) => [object, org.rows(object).map(storable)])),
});

export function saveRecording(release: string, name: string, { folder, ...orgs }) {
  const files = folder.list().map((file) => ({
    file,
    bytes: readFileSync(folder.path(file), 'base64'),
    modified: statSync(folder.path(file)).mtimeMs,
  }));
  const contents = Object.fromEntries(Object.entries(orgs).map(([role, org]) => [role, contentsOf(org)]));
  writeFileSync(pathOf(release, name), gzipSync(JSON.stringify({ files, orgs: contents })));
}

async function restoreOrg({ orgId, createdDate, user, records }) {
  const org = await startOrg({ orgId });
  org.seed('Organization', { Id: org.id, CreatedDate: createdDate });
  // The journal knows the running user by id, so the recorded user takes over from the new org's own.
  org.seed('User', {
    Id: org.userId,
    Username: `former.${org.username}`,
    LastName: 'Former',
    Email: 'former@example.com',
  });
  org.userId = org.data.userId = org.seed('User', { ...user, Username: org.username });
  for (const [object, rows] of Object.entries(records)) org.seed(object, rows);
  return org;
}

/** Gives `folder`, and `source` and `target` where the recording has them. */
export async function openRecording(release: string, name: string) {
  const { files, orgs } = JSON.parse(gunzipSync(readFileSync(pathOf(release, name))).toString());
  const folder = workspace();
  for (const { file, bytes, modified } of files) {
    folder.write(file, Buffer.from(bytes, 'base64'));
    utimesSync(folder.path(file), modified / 1000, modified / 1000);
  }
  return {
    folder,
    source: orgs.source && (await restoreOrg(orgs.source)),
    target: orgs.target && (await restoreOrg(orgs.target)),
  };
}
