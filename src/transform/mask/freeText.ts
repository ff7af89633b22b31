/** Filler for subjects, notes and descriptions. A change to a list here changes what users have stored. */
import type { Faker } from '@faker-js/faker';

const wordsIn = (list: string): string[] => list.split(', ');

const ACTIONS = wordsIn(
  'Follow up on, Review, Confirm, Question about, Update on, Prepare, Discuss, Send, Check, Approve, Help with, Change to',
);
const QUALIFIERS = wordsIn(
  'annual, revised, next, open, latest, pending, first, final, monthly, standard, additional, planned, current, regional',
);
const TOPICS = wordsIn(
  'order, quote, invoice, delivery, renewal, contract, proposal, installation, training, upgrade, demo, payment, ' +
    'shipment, report, schedule, budget, warranty, trial, rollout, estimate',
);
const OPENINGS = wordsIn(
  'The customer asked about, We agreed on, The team is reviewing, We sent the details of, There are no concerns about, ' +
    'A call is planned to discuss, We are waiting for feedback on, The manager has approved, Support is looking into',
);
const ENDINGS = wordsIn(
  'this week, for the next quarter, as discussed, before the deadline, at the last meeting, by phone, for both sites',
);

/** A real text up to this length is taken for a subject, and a longer one for prose. */
const SUBJECT_LENGTH = 60;
const MAX_LENGTH = 1000;

/** Plain business English, about as long as the real text, that ends with a whole word and fits in `room`. */
export function freeText(faker: Faker, realLength: number, room: number): string {
  const pick = (words: string[]): string => faker.helpers.arrayElement(words);
  const topic = (): string => `${pick(QUALIFIERS)} ${pick(TOPICS)}`;
  const sentence = (): string => `${pick(OPENINGS)} the ${topic()} ${pick(ENDINGS)}.`;

  const wanted = Math.min(realLength, room, MAX_LENGTH);
  if (wanted > SUBJECT_LENGTH) {
    let text = sentence();
    let longer = `${text} ${sentence()}`;
    while (longer.length <= wanted) {
      text = longer;
      longer = `${text} ${sentence()}`;
    }
    if (text.length <= room) return text;
  }
  const fitting = [`${pick(ACTIONS)} ${topic()}`, topic(), pick(TOPICS)].find(({ length }) => length <= room);
  const subject = fitting ?? faker.string.alpha({ length: room, casing: 'lower' });
  return subject.charAt(0).toUpperCase() + subject.slice(1);
}
