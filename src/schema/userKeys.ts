/** A sandbox adds its name to every username, and `.invalid` to every email. */

/** In lower case, the forms of a user's field that another org may share. The last is the shortest. */
export function sharedFormsOf(field: string, value: string): string[] {
  const text = value.toLowerCase();
  if (field === 'Email') return [text.replace(/\.invalid$/, '')];
  if (field !== 'Username') return [text];
  // `jo@acme.com.uat` loses its last part, but `jo@acme.com` keeps its domain.
  return [...new Set([text, text.replace(/(@[^@]+\.[^.]+)\.[^.]+$/, '$1')])];
}
