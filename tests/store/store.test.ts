import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { lockRun } from '../../src/store/lock.ts'
import { Store } from '../../src/store/store.ts'
import { Redactor } from '../../src/system/secrets/redactor.ts'

const secrets = fc.string({ unit: 'grapheme', minLength: 4, maxLength: 20 }).map((text) => `zq${text}qz`)

test('no spelling of a secret survives, wherever it stands, and redacting twice changes nothing', () => {
  fc.assert(
    fc.property(secrets, fc.string(), fc.string(), (secret, before, after) => {
      const redactor = new Redactor()
      redactor.add('NAME', secret)
      for (const spelling of [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]) {
        const redacted = redactor.json({ [spelling]: [`${before} ${spelling} ${after}`, 12_345_678] })
        expect(redacted).toEqual({ '[REDACTED:NAME]': [`${before} [REDACTED:NAME] ${after}`, 12_345_678] })
        expect(redactor.json(redacted)).toEqual(redacted)
      }
    }),
    { seed: 1 },
  )
})

test('bytes that hold no secret stay as they are', () => {
  fc.assert(
    fc.property(fc.uint8Array(), (bytes) => {
      const redactor = new Redactor()
      redactor.add('NAME', 'sécret-value')
      const around = (text) => Buffer.concat([bytes, Buffer.from(text), bytes])
      expect(redactor.bytes(around('sécret-value'))).toEqual(around('[REDACTED:NAME]'))
    }),
    { seed: 1 },
  )
})

test('a secret that holds another is replaced whole, and a marker is never rewritten', () => {
  const redactor = new Redactor()
  redactor.add('SHORT', 'password')
  redactor.add('password', 'password-and-more')
  expect(redactor.text(redactor.text('password-and-more, password'))).toBe('[REDACTED:password], [REDACTED:SHORT]')
})

test('token shapes get a marker of their own each, and ordinary text is left', () => {
  const redactor = new Redactor()
  const tokens = [
    `ghp_${'a'.repeat(36)}`,
    `ghs_${'a.b-'.repeat(130)}c`,
    `github_pat_${'b'.repeat(80)}`,
    `sk-ant-api03-${'c'.repeat(40)}`,
    `AKIA${'D'.repeat(16)}`,
  ]
  const markers = tokens.map((token) => redactor.text(`${token}.`))
  for (const marker of markers) expect(marker).toMatch(/^\[REDACTED:token-[0-9a-f]{8}\]\.$/)
  expect(new Set(markers).size).toBe(tokens.length)
  const ordinary = `ghp_short, task-${'a'.repeat(50)}, sha ${'0f'.repeat(20)}`
  expect(redactor.text(ordinary)).toBe(ordinary)
})

// Linux has a device that is always full.
test.runIf(fs.existsSync('/dev/full'))('a full disk damages no stored record', () => {
  const store = new Store(fs.mkdtempSync(join(tmpdir(), 'store-')))
  onTestFinished(() => fs.rmSync(store.dir, { recursive: true }))
  store.writeJson('1.json', { whole: true })
  fs.symlinkSync('/dev/full', join(store.dir, `.${process.pid}.partial`))
  expect(() => store.writeJson('1.json', { whole: false })).toThrow('the disk is full')
  expect([fs.readdirSync(store.dir), JSON.parse(store.readText('1.json'))]).toEqual([['1.json'], { whole: true }])
})

test('a folder that cannot be written to is named, with the fix', async () => {
  const dir = fs.mkdtempSync(join(tmpdir(), 'store-'))
  fs.writeFileSync(join(dir, 'file'), '')
  fs.chmodSync(dir, 0o555)
  // Permissions do not bind root.
  const isRoot = process.geteuid?.() === 0
  if (isRoot) process.seteuid?.(65_534)
  onTestFinished(() => {
    if (isRoot) process.seteuid?.(0)
    fs.chmodSync(dir, 0o755)
    fs.rmSync(dir, { recursive: true })
  })
  for (const store of ['', 'new/run', 'file/run'].map((path) => new Store(join(dir, path)))) {
    const message = `Cannot write to ${store.dir}: it is read-only, or a file is in its way.\nMake it writable`
    await expect(lockRun(store)).rejects.toThrow(message)
    expect(() => store.writeJson('summary.json', {})).toThrow(message)
    expect(() => store.openLog('log.jsonl')).toThrow(message)
    store.remove('absent')
    store.removeIfEmpty('')
  }
})
