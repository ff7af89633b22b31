const STARTS = 'b d f g h j k l m n p r s t v w z br dr gr st th tr'.split(' ');
const VOWELS = [...'aeiou'];
const ENDS = ['', 'l', 'm', 'n', 'r', 's'];
const SYLLABLES = 4;

export const INVENTED_NAME_LENGTH = SYLLABLES * 4;

const INVENTED = `((${STARTS.join('|')})[${VOWELS.join('')}][${ENDS.join('')}]?){${SYLLABLES}}`;
const WITH_INVENTED_NAME = new RegExp(`-${INVENTED}$|^${INVENTED} \\S+ \\S`, 'i');

/** Whether the text has the form of a unique mask's name: `Hettinger-Tralmondiver`, or `Tralmondiver Kutch LLC`. */
export const holdsInventedName = (text: string): boolean => WITH_INVENTED_NAME.test(text);

/**
 * A word that could be a surname, such as `Tralmondiver`. There are 200 billion of them, so it makes a name unique and
 * leaves it believable, which a tag of digits would not.
 */
export function inventedName(digest: Buffer): string {
  let name = '';
  for (let syllable = 0; syllable < SYLLABLES; syllable++) {
    // The digest's first 16 bytes seed the rest of the value.
    let number = digest.readUInt32BE(16 + 4 * syllable);
    for (const sounds of [STARTS, VOWELS, ENDS]) {
      name += sounds[number % sounds.length];
      number = Math.floor(number / sounds.length);
    }
  }
  return name.charAt(0).toUpperCase() + name.slice(1);
}
