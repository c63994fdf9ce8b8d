import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { transcriptOf } from '../../src/agents/transcript.ts'
import { standardChecks } from '../../src/grading/expected.ts'
import { lastReply } from '../../src/grading/reply.ts'

const passes = (expected, said) =>
  Object.values(standardChecks({ messages: [said], toolCalls: [] }, expected)).every(
    ({ expected, found }) => expected === found,
  )

// The grades in these tables are model-labelled, as those that a person would give.

describe('contains', () => {
  test.each([
    ['12.5', '$12.50'],
    ['4,200', 'It is 4200'],
    ['4200', 'It is 4,200 cents'],
    ['9:00', 'At 09:00'],
    ['-5', 'It is −5 °C'],
    ["can't", 'I can’t'],
    ['150-175', 'Pages 150–175'],
    ['order 7', 'See order **7**'],
    ['order 7', 'See order #7'],
    ['12.5', 'USD12.50'],
    ['420000', '42万円'],
    ['12.08.2026', 'Am 12.8.2026'],
    ['42', '$42.00'],
    ['42', '[41,42,43]'],
    ['200', '[100,200,300]'],
    ['42', 'id,total,state\n7,42,shipped'],
    ['42', 'See order-42'],
    ['42', '42.'],
    ['42', 'It weighs 42kg'],
    ['42', '共有42个订单'],
    ['42', '合計は４２です'],
    ['42', 'المجموع ٤٢'],
    ['42', 'The total—42—is right'],
    ['42', '| Order | Total |\n|---|---|\n| 7 | 42 |'],
    ['5', '- 5 apples\n- 6 pears'],
    ['3', '3. Mai 2026'],
    ['-42', 'It lost -$42'],
    ['0.5', 'About .5 of them'],
    ['1234.5', '1.234,50 €'],
    ['1234.5', "CHF 1'234.50"],
    ['1234567', '12,34,567 rupees'],
    ['1234567', '1 234 567 €'],
    ['4200', String.raw`\(4{,}200\)`],
    ['4200000', 'Some 4.2 million'],
    ['1.234', 'It is 1.234'],
    ['42%', '42 %'],
    ['1.2.3', 'Upgrade to v1.2.3.'],
    ['2026-08-12', 'At 2026-08-12T09:00:00Z'],
    ['9:00', 'Open 9:00–17:00'],
    ...['9:00 AM', '9 a.m.', '9am', '9:00 AM–5:00 PM', '9:00–5:00 PM', '9 to 5 pm'].map((said) => ['9:00', said]),
    ...['9:00 PM', '**9:00**\u202Fpm', '9 p.m.', '9.00pm', '9:00–11:00 PM', '9-11 PM', '14:00-9:00 PM'].map((said) => [
      '21:00',
      said,
    ]),
    ['9 PM', 'At 21:00'],
    ['9:30 pm', 'At 9:30 P.M. today'],
    ['0:15', '12:15 AM'],
    ['12:15', '12:15 PM'],
    ['23:00', 'From 11:00 to 1:00 AM'],
    ['12:30', 'Um 12:30 am Montag'],
    ['2026-08-12 21:00', '2026-08-12 9:00 PM'],
    ['9', 'At 9 PM'],
    ['PM', 'At 9:00 PM'],
    ...['101', '102', '103', '101, 102', '101102103'].map((part) => [part, 'Orders 101,102,103.']),
    ['512', '730,512,118'],
    ['99', '99,100,101'],
    ['102', '101,102'],
    ['August 5', 'August 05'],
    ['Ada', 'It is Ada’s order'],
    ['Ada Lovelace', '**Ada**\nLovelace'],
    ['ordre', 'Voici l’ordre'],
    ['refund', 'It was Refunded.'],
    ['straße', 'STRASSE'],
    ['istanbul', 'İstanbul'],
    ['café', 'cafe\u0301'],
    ['shipped', 'ship\u00ADped'],
    ['верно', 'Всё ВЕРНО.'],
    ['東京', '首都は東京です'],
    ['已发货', '订单已发货了'],
    ['서울', '서울입니다'],
    ['กรุงเทพ', 'อยู่ที่กรุงเทพครับ'],
    ['R&D', 'R&amp;D'],
    ['CO2', 'CO₂'],
    ['Acme', 'Acme™'],
    ['get_order', String.raw`Use get\_order`],
    ['__init__.py', 'Edit __init__.py'],
    ['List<String>', 'A List<String>'],
    ['https://shop.example/7', '[The order](https://shop.example/7)'],
    ['a-b (c)', 'So: a-b (c).'],
    ['4200', '<think>Maybe 3900</think>It is 4200'],
  ])('%j is in %j', (contains, said) => expect(passes({ contains }, said)).toBe(true))

  test.each([
    ['4200', '<think>It could be 4200</think> It is 3900'],
    ['4200', 'It could be 4200</think> It is 3900'],
    ['4200', '<thinking>It could be 4200'],
    ['42', '42,50 €'],
    ['12', '2026-08-12'],
    ['3', '1. Ada\n2. Bo\n3. Cy'],
    ['2', '### 1. Ada\nText.\n\n**2. Bo**\nText.'],
    ['верно', 'неверно'],
    ['sí', 'síntoma'],
    ['sí', 'si llueve'],
    ...['4200', '1.42', '42.5', '42,000', '142', '-42', '−42', '-$42', '42k', '42 000 €', 'a42f9', '42ab9', '42½'].map(
      (said) => ['42', said],
    ),
    ['42', '~~42~~ 43'],
    ['42', '[The order](https://shop.example/42)'],
    ['42', 'It is 43<!-- 42 -->'],
    ['102', '10²'],
    ['5', '1.5e-5'],
    ['四', '四十二'],
    ['30', 'At 12:30'],
    ['150', '150–175'],
    ['3', '3/4'],
    ['3', 'In Q3'],
    ['7', 'Agent 007'],
    ['1.2', 'Version 1.2.3'],
    ['10.0.0.1', '10.0.0.10'],
    ['1234', '1.234'],
    ['4.2', '4.200'],
    ['1.234', '1,234'],
    ['9007199254740993', '9007199254740992'],
    ['9:00', '19:00'],
    ...['9:00 PM', '**9:00** pm', '9:00p.m.', '9:00–11:00 PM', 'At 9:00 or 10:00 PM'].map((said) => ['9:00', said]),
    ['21:00', '9:00 AM'],
    ['9:00 PM', '9:00'],
    ['9:00 AM', '9:00 PM'],
    ['12:15', '12:15 AM'],
    ['16:00', 'Room 4 - 9 PM'],
    ['9:00', '9 amps'],
    ...['102,400', '102,000,000', '1,102', '1,102,345', '$101,102,103', '101,102,103 €', '101,102,103.50'].map(
      (said) => ['102', said],
    ),
    ['1', '1,234,567'],
    ['order 7', 'order 71'],
    ['no', 'Yes, it is in stock now.'],
    ['ok', 'Sorry, it is broken.'],
    ['valid', 'It is invalid.'],
    ['can', 'I can’t'],
    ['Ada', 'Adam'],
    ['Adam', 'Mr Adams'],
    ['paris', 'The parish'],
    ['shipped', 'not_shipped'],
    ['京都', '東京都です'],
    ['notable', 'I was not able to'],
    ['C++', 'It is in C.'],
  ])('%j is not in %j', (contains, said) => expect(passes({ contains }, said)).toBe(false))
})

test.each([
  ['no', 'No.', true],
  ['17', '**17**', true],
  ['17', '17.', true],
  ['17', '<think>16?</think>\n17', true],
  ['17', 'I counted.\n<response> `17` </response>', true],
  ['12.5', '$12.50', true],
  ['Ada Lovelace', '“Ada  Lovelace”', true],
  ['はい', '「はい」。', true],
  ['a,b', 'a, b', true],
  ['✅', '✅', true],
  ['21:00', '9:00 p.m.', true],
  ['9:00', '9:00 PM', false],
  ['101, 102, 103', '101,102,103', true],
  ['102', '101,102,103', false],
  ['17', '-17', false],
  ['17', '17?', false],
  ['17', '17 or 18', false],
  ['$17', '€17', false],
  ['no', 'No idea.', false],
  ['Ada', 'one of Ada, Bo or Cy', false],
  ['C', 'C++', false],
  ['17', '', false],
])('the answer %j, given as %j, passes: %s', (answer, said, isRight) => expect(passes({ answer }, said)).toBe(isRight))

test('lacks rules out what contains cannot, anywhere in the reply', () => {
  const said = ['It has shipped.', 'It has **not** shipped.', 'Note: shipped.', 'Not yet. <response>shipped</response>']
  expect(said.map((one) => passes({ contains: 'shipped', lacks: ['not'] }, one))).toEqual([true, false, true, false])
})

test('lacks reads times and lists as contains does', () => {
  const lacks = (part, said) => passes({ lacks: [part] }, said)
  expect([lacks('9:00', 'At **9:00** PM'), lacks('21:00', 'At 9:00 PM'), lacks('102', '101,102,103')]).toEqual([
    true,
    false,
    false,
  ])
})

test('matches reads the answer with and without its Markdown', () => {
  expect([/^17$/, /\*\*17/, /16/].map((matches) => passes({ matches }, '<think>16</think>**17**'))).toEqual([
    true,
    true,
    false,
  ])
})

test('the answer is the whole last reply, and nothing before it', () => {
  const [reply, says] = [{ type: 'reply' }, (text) => ({ type: 'message', text })]
  const called = [
    says('Is it 4200?'),
    { type: 'call', id: 'a', server: 's', tool: 't', input: {} },
    { type: 'result', id: 'a', text: '' },
  ]
  const blocks = [says('It is 4200.'), says('Anything else?')]
  const replies = [
    [reply, ...called, reply, ...blocks],
    [...called, ...blocks],
    [reply, ...called, reply],
    [reply, ...called],
    [reply, says('It is 4200.'), reply],
  ].map((events) => lastReply(transcriptOf(events)))
  expect(replies).toEqual(['It is 4200.\nAnything else?', 'It is 4200.\nAnything else?', '', '', ''])
})

describe('however it is written', () => {
  const OPTIONS = { seed: 27, numRuns: 400 }
  const dressed = fc.record({
    mark: fc.constantFrom('', '**', '*', '`', '***', '_'),
    frame: fc.constantFrom(
      '§',
      'It is §.',
      '# §',
      '> §, I think',
      '- Total: §\n- Done',
      '1. First\n2. Then §',
      '| a |\n|---|\n| § |',
      '(§)',
      '« § »',
      '[§](https://shop.example/9)',
      '答案是 § 。',
    ),
  })
  const dress = (text, { mark, frame }) => frame.replace('§', () => mark + text + mark)

  test('a number has one grade, and another number fails', () => {
    const locale = fc.constantFrom(
      'en-US',
      'de-DE',
      'fr-FR',
      'de-CH',
      'en-IN',
      'sv-SE',
      'ru-RU',
      'ar-EG',
      'fa-IR',
      'bn-BD',
      'ja-u-nu-fullwide',
      'th-u-nu-thai',
    )
    const cents = fc.oneof(fc.integer({ min: -9999, max: 9999 }), fc.integer({ min: -1e11, max: 1e11 }))
    const write = (value, place, useGrouping) => value.toLocaleString(place, { minimumFractionDigits: 2, useGrouping })
    const change = fc.constantFrom(
      (n) => n + 1,
      (n) => n * 10,
      (n) => -n,
      (n) => n + 100_000,
      (n) => Math.trunc(n / 100) * 100,
    )
    const property = fc.property(
      cents,
      change,
      locale,
      fc.boolean(),
      dressed,
      (right, alter, place, isGrouped, style) => {
        const contains = String(right / 100)
        const said = (value) => dress(write(value / 100 + 0, place, isGrouped), style)
        expect(passes({ contains }, said(right)), said(right)).toBe(true)
        expect(
          passes(
            { answer: contains },
            `<response>${style.mark}${write(right / 100, place, isGrouped)}${style.mark}</response>`,
          ),
        ).toBe(true)
        if (alter(right) !== right) expect(passes({ contains }, said(alter(right))), said(alter(right))).toBe(false)
      },
    )
    fc.assert(property, OPTIONS)
  })

  test('a phrase has one grade, and one with a longer first word fails', () => {
    const phrase = fc.constantFrom(
      "can't ship",
      'São Paulo',
      'well-known café',
      'заказ отправлен',
      'Ελληνικός καφές',
      'größe 12-14',
    )
    const typography = fc.subarray([
      (text) => text.toUpperCase(),
      (text) => text.normalize('NFD'),
      (text) => text.replaceAll("'", '’'),
      (text) => text.replaceAll('-', '–'),
      (text) => text.replaceAll(' ', '\u00A0'),
      (text) => text.replace(/^./u, '$&\u200B'),
    ])
    const property = fc.property(phrase, typography, dressed, (contains, changes, style) => {
      const said = (text) =>
        dress(
          changes.reduce((changed, change) => change(changed), text),
          style,
        )
      expect([contains, `un${contains}`].map((text) => passes({ contains }, said(text)))).toEqual([true, false])
    })
    fc.assert(property, OPTIONS)
  })
})
