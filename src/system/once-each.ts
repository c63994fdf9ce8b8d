/** The same function, which keeps its answer for as long as the object that was asked about lives. */
export function onceEach<Key extends object, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const answers = new WeakMap<Key, Result>()
  return (key) => {
    if (!answers.has(key)) answers.set(key, compute(key))
    return answers.get(key) as Result
  }
}
