import type { Rule } from '../rule.ts';

/** Files and attachments, which travel through the add-on `core:ExportFiles`. */
export const FILE_RULES: Record<string, Rule> = {
  Attachment: { copiedAsFile: true },
  ContentVersion: { copiedAsFile: true },
  ContentDocument: { copiedAsFile: true },
  ContentDocumentLink: {
    copiedAsFile: true,
    autoCreation: {
      key: ['ContentDocumentId', 'LinkedEntityId'],
      when: ({ row, parent }) => parent('ContentDocumentId')?.OwnerId === row.LinkedEntityId,
    },
  },
};
