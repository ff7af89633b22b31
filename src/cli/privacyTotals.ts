import { bundle } from '../core/messages.ts';
import type { PrivacySummary } from '../privacy/summary.ts';
import type { Printer } from './planCommand.ts';

const messages = bundle('privacyPage');

type PrivacyTotals = Record<'masked' | 'dropped' | 'clearText' | 'notText', number>;

/** How many fields have each treatment. The clear ones are counted in two groups, since only text is classified. */
export function privacyTotals({ fields, explanations }: PrivacySummary): PrivacyTotals {
  const withTreatment = (wanted: string): number => fields.filter(({ treatment }) => treatment === wanted).length;
  const notText = Object.values(explanations).filter(({ reason }) => reason === 'notText').length;
  return {
    masked: withTreatment('masked'),
    dropped: withTreatment('dropped'),
    clearText: withTreatment('clear') - notText,
    notText,
  };
}

export function showPrivacy(out: Printer, privacy: PrivacySummary): void {
  const { masked, dropped, clearText } = privacyTotals(privacy);
  out.log(messages.getMessage('totals', [masked, dropped, clearText]));
}
