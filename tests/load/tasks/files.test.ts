import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, expect, test } from 'vitest'
import { standardChecks } from '../../../src/grading/expected.ts'
import { tasksFrom } from '../../../src/load/tasks/tasks-from.ts'

const dir = fs.mkdtempSync(join(tmpdir(), 'tasks-'))
afterAll(() => fs.rmSync(dir, { recursive: true }))

function read(name, content) {
  fs.writeFileSync(join(dir, name), content)
  return tasksFrom(pathToFileURL(join(dir, name)))
}

const passes = (expected, said, toolCalls = []) =>
  Object.values(standardChecks({ messages: [said], toolCalls }, expected)).every(
    ({ expected, found }) => expected === found,
  )

const SAME = {
  'a.yaml': '- prompt: Who is the agent, "really"?\n  answer: 007\n- { prompt: "Price in €?", answer: 1.50 }',
  'a.json':
    '{"tasks": [{"prompt": "Who is the agent, \\"really\\"?", "answer": "007"}, {"prompt": "Price in €?", "answer": 1.50},]}',
  'a.jsonl':
    '{"Prompt": "Who is the agent, \\"really\\"?", "answer": "007"}\r\n\r\n{"question": "Price in €?", "answer": 1.50}\r\n',
  'inspect.jsonl':
    '{"input": [{"role": "user", "content": "Who is the agent, \\"really\\"?"}], "target": "007"}\n{"input": "Price in €?", "target": 1.50, "metadata": {}}',
  'a.csv':
    '\uFEFFMy tasks;;\r\n\r\n PROMPT ;Answer;Max calls\r\n"Who is the agent, ""really""?";007;\r\n;;\r\nPrice in €?;1.50;\r\n',
  'a.tsv': Buffer.from('\uFEFFinput\ttarget\nWho is the agent, "really"?\t007\nPrice in €?\t1.50', 'utf16le'),
  'a.xml':
    '<?xml version="1.0"?><evaluation><qa_pair><question>Who is the agent, &quot;really&quot;?</question><answer>007</answer></qa_pair>\n<qa_pair><question><![CDATA[Price in €?]]></question><answer> 1.50 </answer></qa_pair></evaluation>',
}

test.each(Object.entries(SAME))('%s gives the same tasks and grades as the others', (name, content) => {
  const tasks = read(name, content)
  expect(tasks.map(({ id }) => id)).toEqual(read('a.yaml', SAME['a.yaml']).map(({ id }) => id))
  expect(tasks.map((task) => task.prompt({}).split('\n')[0])).toEqual(['Who is the agent, "really"?', 'Price in €?'])
  const grades = ['007', '7', '1.50', '1.5', 'Hm. <response>\n007</response>'].map((said) =>
    tasks.map((task) => Number(passes(task, said))).join(''),
  )
  expect(grades).toEqual(['10', '00', '01', '00', '10'])
})

test('arguments keep their types, but for a number that reading would change', () => {
  const yaml =
    '- &a { id: 1, prompt: x, calls: [{ tool: t, input: { n: 7, on: true, zip: 007, sha: 1234e56, big: 12345678901234567890 }, returns: 4200 }] }\n- { <<: *a, id: Q 2 }'
  const [first, second] = read('b.yaml', yaml)
  expect(first.calls).toEqual([
    { tool: 't', input: { n: 7, on: true, zip: '007', sha: '1234e56', big: '12345678901234567890' }, returns: '4200' },
  ])
  expect([first.id, second.id, second.calls, second.playsCalls]).toEqual(['1', 'Q_2', first.calls, true])
})

test.each(
  [
    [
      'c.yaml',
      '- prompt: x\n  answer: y\n- prompt: z\n  contians: y',
      /c.yaml:4: "contians" is not a field.*Did you mean contains/,
    ],
    [
      'c.yaml',
      '- { id: a, prompt: x, answer: y }\n- prompt: z\n  id: A\n  answer: y',
      /c.yaml:3: The id "A" is already used by the task on line 1/,
    ],
    ['c.yaml', '- prompt: x\n  matches: "(a"', /c.yaml:2: matches: Invalid regular expression/],
    ['c.yaml', '- prompt: x\n  calls:\n    - tool: a\n    - { tool: b, args: {} }', /c.yaml:4: calls\[1\].*"args"/],
    ['c.yaml', '- prompt: x\n  answer: #1', /c.yaml:2: "answer" has no value/],
    ['c.yaml', '- prompt: x\n  contains: ""', /c.yaml:2: contains: Expected some text/],
    ['c.yaml', '- answer: x\n  prompt: What is issue #42 about?', /c.yaml:2: .*"#42 about\?" as a comment/],
    ['c.yaml', '- prompt: a: b', /c.yaml:1: It is not valid YAML/],
    ['c.yaml', '['.repeat(500_000), /nested more than 32/],
    ['c.yaml', '- '.repeat(50_000), /nested more than 32/],
    ['c.json', '[\n{"prompt": "x"}]', /c.json:2: The task checks nothing/],
    ['c.jsonl', '{"prompt": "x", "answer": "y"}\n{"prompt": ', /c.jsonl:2: It is not valid JSON/],
    ['c.csv', 'Title\nprompt,answer,colour\nx,y,red', /c.csv:2: "colour" is not a field/],
    ['c.csv', 'prompt,answer\n"a\nb",c\nx, y,z', /c.csv:4: "z" is in no named column/],
    ['c.csv', Buffer.from('prompt,answer\nx,caf\xe9', 'latin1'), /c.csv:2: .*Save the file as UTF-8/],
    [
      'c.xml',
      '<evaluation>\n<qa_pair>\n<question>x</question>\n<anser>y</anser></qa_pair></evaluation>',
      /c.xml:4: "anser"/,
    ],
    ['c.xml', `${'<a>'.repeat(100_000)}${'</a>'.repeat(100_000)}`, /nested more than 32/],
    ['c.json', ' '.repeat(3 * 2 ** 20), /over the limit of 2 MiB/],
  ].map(([name, content, message]) => ({ name, content, message })),
)('$name is refused with $message', ({ name, content, message }) => {
  expect(() => read(name, content)).toThrow(message)
})

test('a number is not found inside a longer one', () => {
  const found = ['It is 42.', '$42.00', '[41,42,43]', '4200', '1.42', '42.5', '42,000', '142'].map((said) =>
    passes({ contains: '42' }, said),
  )
  expect(found).toEqual([true, true, true, false, false, false, false, false])
})

test.each([
  ['42', 'The balance is -42', false],
  ['42', 'It lost -$42', false],
  ['42', 'See order-42', true],
  ['-42', 'It is -42', true],
  ['4200', 'It is 4,200 cents', true],
  ['no', 'Yes, it is in stock now.', false],
  ['ok', 'Sorry, it is broken.', false],
  ['valid', 'It is invalid.', false],
  ['refund', 'It was Refunded.', true],
  ['a-b (c)', 'So: a-b (c).', true],
])('%s in "%s" is %s', (contains, said, isFound) => {
  expect(passes({ contains }, said)).toBe(isFound)
})

test('any one of a list of targets will do, and each is found as by contains', () => {
  const [task] = read('targets.jsonl', '{"input": "How many?", "target": ["no", "4200", "n/a"]}')
  const said = ['No.', 'It is 4,200.', 'N/A', 'I do not know.', '4200.5', '-4200']
  expect(said.map((answer) => passes(task, answer))).toEqual([true, true, true, false, false, false])
})

test('calls must come in order, with at least their arguments, and give what they should', () => {
  const call = (tool, input, text = 'ok', isError = false) => ({
    tool,
    input,
    server: 's',
    underTest: true,
    result: { text, isError },
  })
  const expected = {
    calls: [{ tool: 'a', input: { id: 7 }, returns: { cents: 42 } }, { tool: 'b' }],
    never: ['x'],
    maxCalls: 3,
  }
  const [a, b] = [call('a', { id: 7, more: 1 }, '{"cents":42,"id":7}'), call('b', {})]
  const runs = [
    [a, call('c', {}), b],
    [b, a],
    [call('a', { id: 8 }), b],
    [call('a', { id: 7 }, '{"cents":1}'), b],
    [a, call('b', {}, 'no', true)],
    [a, b, call('x', {})],
    [a, b, b, b],
  ]
  expect(runs.map((calls) => passes(expected, '', calls))).toEqual([true, false, false, false, false, false, false])
  expect(standardChecks({ messages: [], toolCalls: runs[2] }, expected)['call 1, to a, goes as expected']).toEqual({
    expected: { id: 7 },
    found: { id: 8 },
  })
})
