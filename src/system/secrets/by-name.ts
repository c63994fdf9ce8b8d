import { isPlainWord, isSecretName, MIN_SECRET_LENGTH, passwordInUrl } from './rules.ts'

/** As in --token=…, ?api_key=… and "Authorization: Bearer …". */
const NAMED_VALUE = /([\w-]+)(?:=|: ?)((?:Bearer )?[^\s&=?]+=*)(?=$|[\s&])/g

/** The secrets in a setting of a server that nobody has declared, by what they are called. `key` is the setting's name. */
export function secretsByName(value: string, key = ''): [name: string, secret: string][] {
  const inner = [...value.matchAll(NAMED_VALUE)].map(([, name = '', part = '']): [string, string] => [name, part])
  const named: [string, string][] = [[key, value], ...inner, ['password', passwordInUrl(value) ?? '']]
  return named.flatMap(([name, part]): [string, string][] => {
    const secret = part.replace(/^(Bearer|Basic|token)\s+/i, '')
    const isSecret = isSecretName(name) && secret.length >= MIN_SECRET_LENGTH && !isPlainWord(secret)
    return isSecret ? [[name.replace(/^-+/, '').replace(/\W/g, '_'), secret]] : []
  })
}
