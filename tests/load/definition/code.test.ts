// biome-ignore-all lint/suspicious/noTemplateCurlyInString: These strings are code.
import { expect, test } from 'vitest'
import { digestCode } from '../../../src/engine/changes/code.ts'

test.each([
  ['comments', '() => { /* why */ go() // and how\n }', '() => { go() }'],
  ['layout', 'async(a)=>{if(a)go([1,2,],(a));;}', 'async (a) => {\n\tif (a) {\n\t\tgo([1, 2], a);\n\t}\n}'],
  ['quotes', "() => ['a', `b`, { 'c': '\\u00e9' }]", '() => ["a", "b", { c: "é" }]'],
  ['comments in a method', 'async setup({ a }) { /* why */ return a }', 'async setup({a}) {\n return a;\n}'],
  ["esbuild's constants", '() => [1_000, undefined, !0]', '() => [1e3, void 0, true]'],
  ["esbuild's joined strings", "(a) => [`${a} x` + 'y' + `z${'!'}`, a + 'b' + 'c']", '(a) => [`${a} xyz!`, a + "bc"]'],
  ["esbuild's new names", '({ id }) => [{ id }, (id) => id]', '({ id: id2 }) => [{ id: id2 }, (id3) => id3]'],
  ['imports', '() => go({ a })', '() => (0, __vite_ssr_import_3__.go)({ a: __vi_import_0__.a })'],
  [
    'late imports',
    "() => import(new URL('a', import.meta.url))",
    '() => __vite_ssr_dynamic_import__(new URL("a", __vite_ssr_import_meta__.url))',
  ],
])('%s are no change', (_, one, other) => {
  expect(digestCode(one)).toBe(digestCode(other))
})

test.each([
  ['what looks like a comment in a string', "() => 'http://a'", "() => 'http://b'"],
  ['spaces in a text', '(a) => `x  ${a}`', '(a) => `x ${a}`'],
  ['the order of a sum', "(a) => a + 1 + 'x'", "(a) => a + (1 + 'x')"],
  ['a raw text', '() => String.raw`\\d`', '() => String.raw`d`'],
  ['a pattern', '() => /a b/', '() => /a b/i'],
  ['a big number', '() => 1n', '() => 2n'],
  ['a type', '() => 1', "() => '1'"],
  ['a name from outside', '() => PAYLOAD1', '() => PAYLOAD2'],
  ['a field', '({ given }) => given', '({ hidden }) => hidden'],
  ['a property', '(a) => a.start', '(a) => a.end'],
  ['the variable', '(a, b) => a - b', '(a, b) => b - a'],
  ['brackets', '(a) => (a + 1) * 2', '(a) => a + 1 * 2'],
  ['a line break that ends a statement', '() => { return\n1 }', '() => { return 1 }'],
  ['what a branch holds', '(a) => { if (a) { x(); y() } }', '(a) => { if (a) x(); y() }'],
  ['a result', '() => go()', '() => { go() }'],
  ['code that cannot be parsed', 'function a() { [native code] }', 'function b() { [native code] }'],
])('%s is a change', (_, one, other) => {
  expect(digestCode(one)).not.toBe(digestCode(other))
})
