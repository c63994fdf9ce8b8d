import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { html, raw } from 'hono/html'
import type { StoredRun } from '../../store/read/run.ts'
import { jsonEscape } from '../../system/text/escape.ts'
import type { Document } from '../document.ts'
import { END_SCRIPT, renderPart } from './parts.ts'
import { renderTrials } from './trials.ts'

/** The build copies browser/ beside the bundle. */
const read = (name: string): string => readFileSync(new URL(`browser/${name}`, import.meta.url), 'utf8')
const [STYLE, VIEWER] = [read('style.css'), `{\n${read('viewer.js')}}`]

// The page shows text that attacks wrote. Should escaping ever fail, it still can run and fetch nothing.
const POLICY = `default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; script-src 'sha256-${createHash('sha256').update(VIEWER).digest('base64')}'`

/** A browser would show the text after one of these backwards, so they are written out as JSON escapes. */
const REORDERING = /[\u202a-\u202e\u2066-\u2069]/g

/** report.html: the report and every trial, in one file that needs no other. */
export function renderPage({ title, opening, sections }: Document, run: StoredRun): string {
  const all = [
    ...sections.map((section) => ({ title: section.title, body: html`${section.parts.map(renderPart)}` })),
    { title: run.scripted ? 'Trials (scripted)' : 'Trials', body: renderTrials(run) },
  ].map((section) => {
    const name = section.title.replace(/ \(.*/, '')
    return { ...section, name, id: name.toLowerCase().replaceAll(' ', '-') }
  })
  const page = String(html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${raw(STYLE)}</style>
</head>
<body>
<header><h1>${title}</h1><nav aria-label="Sections">${all.map(({ id, name }) => html`<a href="#${id}">${name}</a>`)}</nav></header>
<main>
${opening.map((part) => (part.kind === 'heading' ? html`<h3 aria-level="2">${part.text}</h3>` : renderPart(part)))}
${all.map(({ id, title, body }) => html`<section id="${id}" tabindex="-1"><h2>${title}</h2>\n${body}</section>\n`)}
</main>
<script>${raw(VIEWER)}${END_SCRIPT}
</body>
</html>
`)
  return page.replace(REORDERING, jsonEscape)
}
