import { reject } from '../errors.ts';

const statusesOf = ({ CampaignId }, data) => data.find('CampaignMemberStatus', { CampaignId: CampaignId ?? '' });
const isLabelled = (status, label?: string) => status.Label.toLowerCase() === label?.toLowerCase();

export function addDefaultStatuses(row, { data, old }) {
  if (old || !data.features.defaultCampaignStatuses) return;
  data.create('CampaignMemberStatus', { CampaignId: row.Id, Label: 'Sent', SortOrder: 1, IsDefault: true });
  data.create('CampaignMemberStatus', { CampaignId: row.Id, Label: 'Responded', SortOrder: 2, HasResponded: true });
}

export function settleStatus(row, { data }) {
  const others = statusesOf(row, data).filter((status) => status.Id !== row.Id);
  row.SortOrder ??= Math.max(0, ...others.map((status) => status.SortOrder)) + 1;
  if (others.some((status) => isLabelled(status, row.Label)))
    reject('DUPLICATE_VALUE', 'A campaign member status already exists with this label.', 'Label');
  if (others.some((status) => status.SortOrder === row.SortOrder))
    reject('DUPLICATE_VALUE', 'A campaign member status already specifies this sort order.', 'SortOrder');
  if (row.IsDefault) for (const status of others) data.patch(status.Id, { IsDefault: false });
}

export function keepNeededStatus(row, { data, cascaded }) {
  if (
    !cascaded &&
    (row.IsDefault || data.find('CampaignMember', { CampaignId: row.CampaignId, Status: row.Label }).length)
  )
    reject('DELETE_FAILED', 'The default status, or one that is in use, cannot be deleted.');
}

export function settleMember(row, { data, old }) {
  if (!row.ContactId && !row.LeadId)
    reject('REQUIRED_FIELD_MISSING', 'A campaign member needs a contact or a lead.', 'ContactId', 'LeadId');
  if (!old && row.ContactId && !data.row(row.LeadId)?.IsConverted) row.LeadId = null;
  const person = row.ContactId ? { ContactId: row.ContactId } : { LeadId: row.LeadId };
  if (!old && data.find('CampaignMember', { ...person, CampaignId: row.CampaignId }).length)
    reject('DUPLICATE_VALUE', 'Already a campaign member.');
  const statuses = statusesOf(row, data);
  const status =
    statuses.find((candidate) => isLabelled(candidate, row.Status)) ??
    statuses.find((candidate) => candidate.IsDefault);
  Object.assign(row, { Status: status?.Label ?? null, HasResponded: status?.HasResponded ?? false });
}
