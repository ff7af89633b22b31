import { expect } from 'chai';
import { alterResponses } from '../api/samples.ts';
import { accountsFolder, importInto, listFiles, orgWithRule, PAUSE, restore, stopImport } from './automatedOrg.ts';

const partsOf = ({ body }) => body?.compositeResponse ?? [];

describe('an org that refuses a read during a pause', () => {
  it('gets no partial definition of a rule whose metadata it hides', async () => {
    const { org, rule } = await orgWithRule();
    await alterResponses(org, (answer) => {
      for (const { body } of [answer, ...partsOf(answer)]) if (body?.Metadata) body.Metadata = null;
    });
    const { result } = await importInto(org, accountsFolder(), PAUSE);
    expect([result.automation[0].state, rule.active]).to.eql(['locked', true]);
    expect(org.requests.filter(({ body }) => String(body).includes('"Metadata":{'))).to.have.length(0);
  });

  it("is restored although the File's description cannot be read", async () => {
    const { org, rule } = await orgWithRule();
    await stopImport(org, accountsFolder());
    let refusals = 0;
    await alterResponses(org, (answer) => {
      for (const part of [answer, ...partsOf(answer)]) {
        if (part.body?.records?.[0]?.attributes.type !== 'ContentDocument') continue;
        const body = [{ errorCode: 'INVALID_FIELD', message: "No such column 'Description'" }];
        Object.assign(part, { status: 400, httpStatusCode: 400, body });
        refusals++;
      }
    });
    expect([(await restore(org)).status, refusals, rule.active, listFiles(org)]).to.eql([0, 1, true, []]);
  });
});
