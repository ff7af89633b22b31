/** The real names and identifiers that an export has masked, and the search for them in a clear text. */
import { commonWords, type CommonWords } from './commonWords.ts';
import { TermFilter } from './termFilter.ts';
import type { TermStore } from './termStore.ts';
import { MAX_TERM_LENGTH, MIN_WORD_LENGTH, wordsIn, type Term, type TermKind } from './terms.ts';

/** The masked field, as `Object.Field`, that some terms come from. */
export type TermSource = { field: string; kind: TermKind };

/** Marks a term that must stand as a word of its own. No word has this character. */
const ONE_WORD = ' ';

/** A word of three letters is a name only if it is written as one: `Rao` is, and the `RAO` of a product code is not. */
function isAbbreviation(term: string, text: string): boolean {
  if (term.length >= MIN_WORD_LENGTH || !/^[a-z]+$/.test(term)) return false;
  const capitalized = term[0]!.toUpperCase() + term.slice(1);
  return !text.normalize('NFKD').replace(/\p{M}/gu, '').includes(capitalized);
}

export class RealValues {
  readonly #store: TermStore;
  readonly #filter = new TermFilter();
  readonly #sources: TermSource[] = [];
  /** Loaded when a text first comes close to a term. */
  #common?: CommonWords;

  constructor(store: TermStore) {
    this.#store = store;
  }

  /** Gives the function that notes the terms of one masked field. */
  collector(source: TermSource): (terms: Term[]) => void {
    const number = this.#sources.push(source) - 1;
    return (terms) => {
      for (const { text, isOneWord } of terms) {
        this.#filter.add(text);
        this.#store.add(isOneWord ? text + ONE_WORD : text, number);
      }
    };
  }

  /** The masked fields that have a value which the text holds. */
  sourcesIn(text: string): TermSource[] {
    return this.#filter.candidatesIn(wordsIn(text)).flatMap((words) => {
      const term = words.join('').slice(0, MAX_TERM_LENGTH);
      if (isAbbreviation(term, text)) return [];
      const forms = words.length === 1 ? [term, term + ONE_WORD] : [term];
      const sources = forms.flatMap((form) => this.#store.sourcesOf(form)).map((number) => this.#sources[number]!);
      return sources.filter(({ kind }) => !this.#isCoincidence(words, kind));
    });
  }

  /**
   * `Green` in a product's name is no leak of the contact Green, and `Customer Service` none of a contact of that name.
   * But `Mark Green` begins with a first name, and `Harbor Supply` is as good a company's name as any.
   */
  #isCoincidence(words: string[], kind: TermKind): boolean {
    this.#common ??= commonWords();
    const common = this.#common;
    if (!words.every((word) => common.words.has(word))) return false;
    if (words.length === 1) return true;
    return kind === 'fullName' ? !words.some((word) => common.firstNames.has(word)) : kind !== 'company';
  }
}
