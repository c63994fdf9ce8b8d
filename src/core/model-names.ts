/** A model's name without who serves it, its snapshot and its context size. */
function plain(name: string): string {
  return name
    .toLowerCase()
    .replace(/^.*(\/|\banthropic\.)/, '')
    .replace(/\[\w+\]$|\.gguf$|[-:]latest$|-v\d+:\d+$/g, '')
    .replace(/([-@]\d{4}-?\d\d-?\d\d|-0\d\d|(-preview)?(-\d\d-\d{2,4})?)$/, '')
    .replace(/-0$/, '')
    .replaceAll('.', '-')
}

/** The models that answered, other than the one that was asked for. An alias, such as `sonnet`, is any of its versions. */
export function otherModels(asked: string, answered: string[]): string[] {
  const wanted = plain(asked)
  const isMeant = (name: string): boolean =>
    /\d/.test(wanted) ? name === wanted : wanted.split('-').every((word) => name.split('-').includes(word))
  return answered.filter((name) => !isMeant(plain(name)))
}
