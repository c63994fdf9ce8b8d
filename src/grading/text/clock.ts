const TIME = String.raw`(1[0-2]|0?[1-9])(?:[:.]([0-5]\d(?::\d\d)?))?`
/** The German "12:30 am Montag" is no time of the night. */
const HALF_OF_DAY = String.raw`[*_]{0,3}\s?(?!am \d+\.|am \p{L}*(?:tag|woch|abend|morgen)\b)([ap])(?:m|\. ?m\.?)(?![\p{L}\d])`
/** Not the day of a date, nor a number after a word, as in "Room 4 - 9 PM". */
const RANGE_START = String.raw`(?:(?<!\d[-/])${TIME}((?<=[:.]\d\d)(?: ?[-–] ?| (?:and|or) )|[-–]| (?:to|until) ))?`
const TWELVE_HOURS = new RegExp(String.raw`(?<![\p{L}\d]|\d[:.,])${RANGE_START}${TIME}${HALF_OF_DAY}`, 'giu')

export function namesTime(text: string): boolean {
  return /\d:\d\d/.test(text) || text.search(TWELVE_HOURS) !== -1
}

/** "9 PM" becomes "21:00", and "11:00-1:00 PM" becomes "11:00-13:00". */
export function to24Hours(text: string): string {
  return text.replace(TWELVE_HOURS, (_, from, fromMinutes = '00', joint, hour, minutes = '00', half) => {
    const end = (hour % 12) + (half.toLowerCase() === 'p' ? 12 : 0)
    const length = ((hour % 12) - (from % 12) + 12) % 12
    return `${joint ? `${(end - length + 24) % 24}:${fromMinutes}${joint}` : ''}${end}:${minutes}`
  })
}
