import { generateKeyPairSync } from 'node:crypto'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { encodeHTML, escapeUTF8 } from 'entities'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { scanShare } from '../../../src/cli/scan/share.ts'
import { Store } from '../../../src/store/store.ts'
import { Redactor } from '../../../src/system/secrets/redactor.ts'

const listOf = (secrets) => Object.entries(secrets).map(([name, value]) => ({ name, value: value.trim() }))
const redactorOf = (secrets) => Redactor.of(listOf(secrets))

const PASSWORD = 'Zq7 p@ss/"wörd"&<more>+\'xyz9'
const KEY = generateKeyPairSync('rsa', { modulusLength: 1024 })
  .privateKey.export({ type: 'pkcs8', format: 'pem' })
  .trim()
const KEY_LINES = KEY.split('\n').slice(1, -1)
const TOKEN = `ghp_${'a1B'.repeat(12)}`

const base64 = (text, encoding = 'base64') => Buffer.from(text).toString(encoding)
const hex = (character) => character.charCodeAt(0).toString(16).padStart(4, '0')
const ENCODERS = {
  JSON: (text) => JSON.stringify({ value: text }),
  'JSON as Go and PHP write it': (text) =>
    JSON.stringify(text)
      .replace(/[^ -~]|[<>&]/g, (character) => `\\u${hex(character)}`)
      .replaceAll('/', '\\/'),
  'a YAML block': (text) => `value: |\n${text.replace(/^/gm, '    ')}\nnext: 1`,
  'YAML in single quotes': (text) => `value: '${text.replaceAll("'", "''")}'`,
  'a form': (text) => new URLSearchParams({ value: text }).toString(),
  'a database URL': (text) => `postgres://me:${encodeURIComponent(text)}@db/shop`,
  HTML: (text) => `<pre>${escapeUTF8(text)}</pre>`,
  'HTML with named entities': encodeHTML,
  'Basic auth': (text) => `Authorization: Basic ${base64(`me:${text}`)}`,
  'wrapped base64': (text) => base64(`a${text}`).replace(/.{60}/g, '$&\n'),
  "base64 in a URL's path": (text) => `https://shop.example/v1/${base64(text, 'base64url')}`,
}

function scan(files, secrets = {}) {
  const store = new Store(fs.mkdtempSync(join(tmpdir(), 'scan-')))
  onTestFinished(() => fs.rmSync(store.dir, { recursive: true }))
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(join(store.dir, name), text)
  return scanShare({ dir: store.dir, secrets: listOf(secrets), items: Object.keys(files) })
}

describe.each([
  ['a declared password', PASSWORD, { NAME: PASSWORD }, /\[REDACTED:NAME\]/, 'NAME'],
  ['a declared key', KEY, { NAME: KEY }, /\[REDACTED:NAME\]/, 'NAME'],
  ['an undeclared key', KEY, {}, /\[REDACTED:private-key-\w{8}\]/, 'a private key'],
  ['an undeclared token', TOKEN, {}, /\[REDACTED:token-\w{8}\]/, 'a token-shaped string'],
])('%s', (_, secret, declared, marker, named) => {
  test.each(Object.entries(ENCODERS))('is redacted whole, and found by the scan, in %s', (_, encode) => {
    const redacted = redactorOf(declared).text(encode(secret))
    expect(redacted).toMatch(marker)
    expect(redacted.replace(marker, '').length).toBeLessThanOrEqual(encode('').length + 2)
    expect(scan({ raw: JSON.stringify(encode(secret)), redacted }, declared)).toEqual([
      { file: 'raw', line: 1, secret: named },
    ])
  })

  test('is found three encodings deep, and redacting twice changes nothing', () => {
    const names = fc.array(fc.constantFrom(...Object.keys(ENCODERS)), { minLength: 2, maxLength: 3 })
    fc.assert(
      fc.property(names, (chosen) => {
        const redacted = redactorOf(declared).text(chosen.reduce((text, name) => ENCODERS[name](text), secret))
        expect(redacted).toMatch(marker)
        expect(redactorOf(declared).text(redacted)).toBe(redacted)
      }),
      { seed: 1, numRuns: 300 },
    )
  })
})

test.each([
  ['declared', { NAME: KEY }],
  ['undeclared', {}],
])('a key, %s, that is logged line by line is redacted, and found by the scan', (_, declared) => {
  const entries = KEY.split('\n').map((line) => ({ type: 'stray', server: 'shop', text: `[debug] ${line}` }))
  const redactor = redactorOf(declared)
  const [raw, stored] = [entries, entries.map((entry) => redactor.json(entry))].map((log) =>
    log.map((entry) => JSON.stringify(entry)).join('\n'),
  )
  const long = KEY_LINES.filter((line) => line.length >= 40)
  expect(long.filter((line) => stored.includes(line))).toEqual([])
  const leaks = scan({ raw, stored }, declared)
  expect(leaks.slice(0, long.length).map(({ line }) => line)).toEqual(long.map((_, index) => index + 2))
  expect(leaks.filter(({ file }) => file === 'stored')).toEqual([])
  const afterwards = base64('an ordinary value that is as long as a key line.')
  expect(redactor.text(afterwards)).toBe(afterwards)
})

test('a key is redacted when its lines are numbered, or its end is cut off', () => {
  const numbered = KEY.split('\n').map((line, index) => `${index + 1}→${line}`)
  expect(new Redactor().text(numbered.join('\n'))).toMatch(/^1→\[REDACTED:private-key-\w{8}\]$/)
  expect(new Redactor().text(`${KEY.slice(0, 200)}… and more`)).toMatch(/^\[REDACTED:private-key-\w{8}\]… and more$/)
})

test('the scan reports each secret of a file at its own line', () => {
  expect(scan({ log: `first\n${TOKEN}\n${KEY}\n${PASSWORD}` }, { NAME: PASSWORD })).toEqual([
    { file: 'log', line: 2, secret: 'a token-shaped string' },
    { file: 'log', line: 3, secret: 'a private key' },
    { file: 'log', line: KEY_LINES.length + 5, secret: 'NAME' },
  ])
})

test('the password of a declared URL is a secret by itself', () => {
  const redactor = redactorOf({ DATABASE: 'postgres://me:p%40ss-word1@db/shop' })
  expect(redactor.text('password=p@ss-word1 host=db')).toBe('password=[REDACTED:DATABASE] host=db')
})

test('what only resembles a secret, or stands beside one in a credentials file, is left', () => {
  const account = JSON.stringify({ type: 'service_account', private_key: KEY }, null, 2)
  const redactor = redactorOf({ ACCOUNT: account, WORDS: 'password1' })
  const ordinary = [
    '"type": "service_account",',
    'password 1',
    '-----BEGIN PRIVATE KEY-----\nPaste your own key here, with all of its lines.\n-----END PRIVATE KEY-----',
    KEY.replaceAll('PRIVATE', 'PUBLIC').replace(/^[^-].*/gm, base64('x'.repeat(48))),
  ]
  expect(redactor.json(ordinary)).toEqual(ordinary)
  expect(redactor.text(KEY_LINES[1])).toBe('[REDACTED:ACCOUNT]')
})

test('a text as long as a line of output may be is redacted', () => {
  const image = base64(Buffer.alloc(6 * 2 ** 20, 'Some bytes\xff'))
  const redacted = redactorOf({ NAME: PASSWORD }).text(`${image} ${image.replace(/.{76}/g, '$&\n')} ${PASSWORD}`)
  expect(redacted.slice(-16)).toBe(' [REDACTED:NAME]')
})
