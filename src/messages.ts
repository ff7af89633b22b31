import { Messages } from '@salesforce/core';

Messages.importMessagesDirectoryFromMetaUrl(import.meta.url);

/** The texts of `messages/<name>.md`. */
export const bundle = (name: string): Messages<string> => Messages.loadMessages('sf-plugin-subset', name);
