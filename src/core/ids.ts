const ID_CHECK_LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ012345';

/** The 18-character form of a Salesforce id. Undefined for text that is none, such as an invented row number. */
export function fullId(text: string): string | undefined {
  if (!/^[a-zA-Z0-9]{15}(?:[A-Z0-5]{3})?$/.test(text)) return undefined;
  // Each of the last three characters says which of five characters are capitals.
  let id = text.slice(0, 15);
  for (let group = 0; group < 15; group += 5) {
    let capitals = 0;
    for (let bit = 0; bit < 5; bit++) {
      const code = text.charCodeAt(group + bit);
      if (code >= 65 && code <= 90) capitals |= 1 << bit;
    }
    id += ID_CHECK_LETTERS[capitals];
  }
  return text.length === 15 || id === text ? id : undefined;
}

/** The last three characters of a long id tell which of the others are capitals, so it may be typed in any case. */
export function withLetterCase(id: string): string {
  const suffix = id.slice(15).toUpperCase();
  const characters = [...id.slice(0, 15).toLowerCase()].map((character, index) => {
    const capitals = ID_CHECK_LETTERS.indexOf(suffix[Math.floor(index / 5)]!);
    return capitals & (1 << (index % 5)) ? character.toUpperCase() : character;
  });
  return characters.join('') + suffix;
}
