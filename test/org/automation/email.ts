import type { OrgData } from '../data.ts';
import { reject } from '../errors.ts';

/** The access level under Deliverability: All email, System email only, or No access. */
export type EmailAccess = 'all' | 'system' | 'none';

const NOT_ENABLED = 'Single email is not enabled for your organization or profile.';

/** The emails that automation sends. They are kept beside the rows, so a save that is rolled back sends none. */
export class Email {
  access: EmailAccess;
  /** Whether the day's allowance of single emails is used up. */
  limitReached = false;
  #data: OrgData;

  constructor(data: OrgData, access: EmailAccess) {
    this.#data = data;
    this.access = access;
    data.store.db.exec('CREATE TABLE sent_emails (address, sender)');
  }

  get sent() {
    const rows = this.#data.store.statement('SELECT address, sender FROM sent_emails ORDER BY rowid').all();
    return rows.map(({ address, sender }) => ({ to: address, by: sender }));
  }

  sendFromApex(address: string | null, sender: string) {
    if (!address) return;
    if (this.access !== 'all') reject('NO_MASS_MAIL_PERMISSION', NOT_ENABLED);
    this.#data.store.statement('INSERT INTO sent_emails VALUES (?, ?)').run(address, sender);
  }

  sendAlert(address: string | null, sender: string) {
    if (this.access === 'all' || !this.#data.features.alertsDroppedSilently) this.sendFromApex(address, sender);
  }

  /** The exception that `Messaging.reserveSingleEmailCapacity` throws, if any. */
  reservationFailure() {
    if (this.access !== 'all') return 'System.NoAccessException: The organization is not permitted to send email';
    if (this.limitReached)
      return 'System.HandledException: The daily limit for the org would be exceeded by this request';
  }
}
