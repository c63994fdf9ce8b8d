/**
 * The plays of one recorded trial in this job, and so on one version of the server. What differs between them is
 * volatile. What they agree on, and the recording does not, has changed.
 */
export class Plays {
  #count = 0
  #isOpen = false
  /** By place, such as a call's result. */
  readonly #texts = new Map<string, string[]>()

  /** Whether the last play ended at a difference that another may explain. */
  get needsAnother(): boolean {
    return this.#isOpen
  }

  get count(): number {
    return this.#count
  }

  textsAt(place: string): string[] {
    return this.#texts.get(place) ?? []
  }

  add(texts: Map<string, string>, isOpen: boolean): void {
    for (const [place, text] of texts) this.#texts.set(place, [...this.textsAt(place), text])
    this.#count++
    this.#isOpen = isOpen
  }
}
