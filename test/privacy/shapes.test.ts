import { expect } from 'chai';
import { shapesIn } from '../../src/privacy/shapes.ts';

const found = (text: string) => shapesIn(text).map(({ shape }) => shape);

describe('the shapes of personal data', () => {
  const examples = {
    email: ['ann.o’neil+x@harbor.example', 'jörg@müller.de'],
    phone: ['+49 30 1234567', '+14155550123', '(415) 555-0123', '415.555.0123', '0170 9876543', '020 7946 0958'],
    iban: ['DE89370400440532013000', 'GB82 WEST 1234 5698 7654 32', 'BE68 5390 0754 7034 BIC'],
    card: ['4111 1111 1111 1111', '5500-0000-0000-0004', '378282246310005'],
    nationalId: ['078-05-1120', 'AB 12 34 56 C', 'RSSMRA85T10A562S', '12345678Z', '046-454-286', '811218-9876'],
  };
  for (const [shape, values] of Object.entries(examples)) {
    it(`finds each ${shape}, alone and within a sentence`, () => {
      for (const value of values) {
        expect(found(value), value).to.include(shape);
        expect(found(`Please use ${value}. Thanks`), value).to.include(shape);
      }
    });
  }

  it('takes no code, date, amount or id for personal data', () => {
    const harmless = [
      ...['SKU-555-123-4567', '4006381333931', '4111 1111 1111 1112', 'DE89370400440532013001', '12345678A'],
      ...['2025-01-31', '01-02-2025', '2025-01-31T10:20:30.000+0000', '1,234,567.89', '192.168.100.200', 'v1.20.300'],
      ...['001Dn00000AbCdEIAV', '123e4567-e89b-12d3-a456-426614174000', 'logo@2x.png', '5 @ 3.50', 'INV-2025-000123'],
    ];
    for (const value of harmless) expect(found(value), value).to.deep.equal([]);
  });
});
