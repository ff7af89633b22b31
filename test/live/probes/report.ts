import { CannotTry, type Probe, type ProbeOrg } from './probeOrg.ts';

export const VERDICTS = ['did not hold', 'held', 'could not be tried'] as const;

export type Result = { assumption: string; verdict: (typeof VERDICTS)[number]; observed: string };

/** What no scratch org can answer, so that the report shows all that is still open. */
const OUT_OF_REACH = {
  'A standard user can query the children that an administrator can.': 'It needs a second login.',
  'Queries return ValidatedFromAddress for sent emails, and case emails may lack RelatedToId.': 'It needs real emails.',
  'A field under deterministic Shield encryption can be filtered and sorted as its describe says.': 'It needs Shield.',
  'The queries with which init surveys an org answer in time on huge tables.': 'It needs millions of records.',
  'A file that is stored outside Salesforce can be downloaded.': 'It needs an external data source.',
  'Loaded tasks, cases and case comments send no notification email.': 'The API does not show sent notifications.',
  'A rule or flow from a managed package can be switched through the API.': 'It needs such a package.',
  'Describes of 800 fields, and an org of 1,500 objects, stay within the limits of a request.': 'It needs such an org.',
};

export async function runProbe(org: ProbeOrg, { assumption, run }: Probe): Promise<Result> {
  try {
    const { held, observed } = await run(org);
    return { assumption, verdict: held ? 'held' : 'did not hold', observed };
  } catch (error) {
    // The text of any other error may quote a record or the org's address.
    const observed = error instanceof CannotTry ? error.message : `The probe stopped with ${error.code ?? error.name}.`;
    return { assumption, verdict: 'could not be tried', observed };
  }
}

/** The report as Markdown. `leftOver` has the object of each record that could not be deleted. */
export function reportOf(results: Result[], { version, tag }: ProbeOrg, leftOver: string[]) {
  const untried = Object.entries(OUT_OF_REACH).map(([assumption, observed]) => ({
    assumption,
    verdict: 'could not be tried',
    observed,
  }));
  const sections = VERDICTS.map((verdict) => {
    const items = [...results, ...untried]
      .filter((result) => result.verdict === verdict)
      .map(({ assumption, observed }) => `- ${assumption}\n  - ${observed}`);
    return `## Assumptions that ${verdict} (${items.length})\n\n${items.join('\n') || 'None.'}`;
  });
  const counts = [...Map.groupBy(leftOver, String)].map(([object, records]) => `${records.length} ${object}`);
  const cleanUp =
    counts.length > 0
      ? `The org refused to delete ${counts.join(', ')}. Search it for "${tag}".`
      : 'Every record that the probes created was deleted.';
  const heading = `# Live test of sf subset\n\n${new Date().toISOString().slice(0, 10)}, API version ${version}. ${cleanUp}`;
  return `${[heading, ...sections].join('\n\n')}\n`;
}
