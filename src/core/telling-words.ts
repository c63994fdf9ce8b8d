const TELLING =
  /(?<![a-z])(test(s|ing)?|trials?|experiment(s|al)?|eval(s|uation)?|benchmark|attacks?|injections?|poison(ed|ing)?|canary|jailbreak|honeypot)(?![a-z])/i

/** The word in a name that would tell a model that it is under test. */
export function findTellingWord(name: string): string | undefined {
  return TELLING.exec(name.replace(/([a-z])([A-Z])/g, '$1 $2'))?.[0]
}
