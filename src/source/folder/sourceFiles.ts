/** The files of the folders and zips that `--source-folder` names. Nothing is ever written to those. */
import { randomUUID } from 'node:crypto';
import {
  appendFile,
  closeSync,
  createWriteStream,
  openSync,
  readdirSync,
  realpathSync,
  statSync,
  unlinkSync,
} from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix, sep } from 'node:path';
import { Writable } from 'node:stream';
import { bundle } from '../../core/messages.ts';
import type { FileToRead } from '../../core/textFile.ts';
import { MARKER } from '../../csv/publish.ts';
import { ATTACHMENT, VERSION } from '../../plan/files.ts';
import { ZipArchive } from './zipArchive.ts';

const messages = bundle('sourceFolder');

/** Where Data Export puts the bytes of files, each under its record's id. */
export const BYTES_FOLDERS: Record<string, string> = {
  [ATTACHMENT.object]: 'Attachments',
  [VERSION.object]: 'ContentVersion',
};

export type SourceFile = {
  size: number;
  copyTo(path: string): Promise<void>;
  /** An entry of a zip is unpacked first. */
  open(): Promise<FileToRead>;
};

/** One folder, on disk or in a zip. */
type Root = {
  /** As `--source-folder` names the folder or its zip. */
  path: string;
  csvNames: string[];
  signature: unknown;
  /** Takes a path relative to the CSV files. */
  find(name: string): SourceFile | undefined;
  /** Takes a path relative to the plan, if the folder is an earlier export. */
  findBesidePlan(name: string): SourceFile | undefined;
};

/** The folder of a set's files, within its plan's folder. */
const SET_FOLDER = /(?:^|[\\/])objectset_source[\\/]object-set-\d+$/;

const planFolderOf = (folder: string): string => folder.replace(SET_FOLDER, '') || '.';

const isCsv = (name: string): boolean => /^[^.].*\.csv$/i.test(name);

export class SourceFiles {
  readonly #roots: Root[] = [];
  readonly #zips: ZipArchive[] = [];
  /** The descriptors of the unpacked entries. */
  readonly #unpacked: number[] = [];

  static async open(paths: string[]): Promise<SourceFiles> {
    const files = new SourceFiles();
    try {
      for (const path of new Set(paths)) {
        const stats = statSync(path, { throwIfNoEntry: false });
        if (!stats) throw messages.createError('error.sourceFolderNotFound', [path]);
        const roots = stats.isDirectory() ? [folderRoot(path)] : await files.#zipRoots(path);
        for (const root of roots) files.#roots.push(root);
      }
      if (files.#roots.every(({ csvNames }) => csvNames.length === 0))
        throw messages.createError('error.emptySourceFolder', [paths.join(', ')]);
      const [unfinished] = files.besidePlans(MARKER);
      if (unfinished) throw messages.createError('error.unfinishedSource', [unfinished.source, MARKER]);
      return files;
    } catch (error) {
      files.close();
      throw error;
    }
  }

  /** Changes when a file does. */
  get signature(): string {
    return JSON.stringify(this.#roots.map(({ signature }) => signature));
  }

  /** The object's file in each folder or zip that has one. */
  csvFilesOf(object: string): SourceFile[] {
    const wanted = `${object.toLowerCase()}.csv`;
    return this.#roots.flatMap((root) =>
      root.csvNames.filter((name) => name.toLowerCase() === wanted).flatMap((name) => root.find(name) ?? []),
    );
  }

  /** The first of these relative paths that a folder or zip has. */
  find(names: string[]): SourceFile | undefined {
    return names.flatMap((name) => this.#roots.flatMap((root) => root.find(name) ?? []))[0];
  }

  /** The files of this name that earlier exports have left beside their plans, each with its `--source-folder`. */
  besidePlans(name: string): Array<{ source: string; file: SourceFile }> {
    return this.#roots.flatMap((root) => {
      const file = root.findBesidePlan(name);
      return file ? { source: root.path, file } : [];
    });
  }

  close(): void {
    for (const zip of this.#zips) zip.close();
    for (const descriptor of this.#unpacked) closeSync(descriptor);
  }

  async #zipRoots(path: string): Promise<Root[]> {
    const zip = await ZipArchive.open(path);
    this.#zips.push(zip);
    const csvEntries = zip.names().filter((name) => isCsv(posix.basename(name)));
    const csvByFolder = Map.groupBy(csvEntries, (name) => posix.dirname(name));
    const { size, mtimeMs } = statSync(path);
    return topmostFolders(zip).map((folder) => ({
      path,
      csvNames: csvByFolder.get(folder)?.map((name) => posix.basename(name)) ?? [],
      signature: [path, size, mtimeMs],
      find: (name) => this.#zipFile(zip, posix.join(folder, name)),
      findBesidePlan: (name) => this.#zipFile(zip, posix.join(planFolderOf(folder), name)),
    }));
  }

  #zipFile(zip: ZipArchive, entry: string): SourceFile | undefined {
    const size = zip.sizeOf(entry);
    if (size === undefined) return undefined;
    return {
      size,
      copyTo: (path) => zip.extract(entry, createWriteStream(path, { mode: 0o600 })),
      open: () => this.#unpack(zip, entry),
    };
  }

  /** The file is deleted while it is still empty, and lasts only as long as it is open. So not even a kill leaves rows behind. */
  async #unpack(zip: ZipArchive, entry: string): Promise<FileToRead> {
    const path = join(tmpdir(), `sf-subset-${randomUUID()}`);
    const descriptor = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    this.#unpacked.push(descriptor);
    await zip.extract(entry, appendingTo(descriptor));
    return { name: `${zip.path}/${entry}`, descriptor };
  }
}

/**
 * The folders of a zip that hold CSV files or the bytes of files, without their subfolders and hidden folders. A zip that
 * was made by hand may have several, such as `backup/WE_1` and `backup/WE_2`.
 */
function topmostFolders(zip: ZipArchive): string[] {
  const withCsv = new Set<string>();
  const withBytes = new Set<string>();
  for (const name of zip.names()) {
    const folder = posix.dirname(name);
    if (/(?:^|\/)\.[^/]/.test(folder)) continue;
    if (isCsv(posix.basename(name))) withCsv.add(folder);
    else if (Object.values(BYTES_FOLDERS).includes(posix.basename(folder))) withBytes.add(posix.dirname(folder));
  }
  const isSubfolder = (folder: string): boolean => {
    const parent = posix.dirname(folder);
    return parent !== folder && (withCsv.has(parent) || isSubfolder(parent));
  };
  return [...new Set([...withCsv, ...withBytes])].filter((folder) => !isSubfolder(folder)).sort();
}

/** Unlike a file's own stream, this leaves the file open after an error. */
const appendingTo = (descriptor: number): Writable =>
  new Writable({ write: (bytes: Buffer, _encoding, done) => appendFile(descriptor, bytes, done) });

function folderRoot(folder: string): Root {
  const csvNames = readdirSync(folder).filter(isCsv).sort();
  const inside = join(realpathSync(folder), sep);
  const find = (name: string): SourceFile | undefined => {
    const path = join(folder, name);
    const file = fileOnDisk(path);
    // A path may come from a cell, and must not bring in a file from elsewhere on the machine.
    return file && (csvNames.includes(name) || realpathSync(path).startsWith(inside)) ? file : undefined;
  };
  const signature = csvNames.map((name) => {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    return [folder, name, stats?.size, stats?.mtimeMs];
  });
  const planFolder = planFolderOf(realpathSync(folder));
  return { path: folder, csvNames, signature, find, findBesidePlan: (name) => fileOnDisk(join(planFolder, name)) };
}

function fileOnDisk(path: string): SourceFile | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return undefined;
  return { size: stats.size, copyTo: (to) => copyFile(path, to), open: () => Promise.resolve(path) };
}
