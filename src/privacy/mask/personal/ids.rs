//! Finds national ids and the numbers of passports and bank accounts, by their labels.
//!
//! The label decides, and not the check digits: a mistyped number still points to its owner.

use std::ops::Range;

use crate::privacy::mask::spelling::digits;
use crate::privacy::mask::text::{Text, Words, is_alphanumeric, position, words_of};

#[rustfmt::skip]
pub const KEYWORDS: &[&str] = &[
    "ssn", "social security", "social_security", "socialsecurity", "social insurance", "itin",
    "national id", "national_id", "nationalid", "national insurance", "ni number", "ni_number", "nino",
    "nhs number", "tax id", "tax_id", "taxid", "tax number", "tax file number", "id card", "identity card",
    "identity number", "personal id", "personal number", "driver's license", "driver license",
    "drivers license", "drivers_license", "driving licence", "driver's licence",
    "driver’s license", "driver’s licence", "driving license", "driver_license", "driverlicense", "driverslicense",
    "identification number", "identifikationsnummer", "citizen id", "government id", "resident registration number",
    "passport", "passeport", "pasaporte", "passaporto", "passaporte", "paszport", "reisepass", "passnummer",
    "pesel", "cpf", "dni", "nie", "nif", "curp", "cuit", "rut", "cédula", "codice fiscale", "bsn", "cnp", "oib",
    "jmbg", "ahv", "rodné číslo", "rodne cislo", "personnummer", "fødselsnummer", "cpr", "henkilötunnus",
    "hetu", "steuer-id", "steuernummer", "ausweisnummer", "personalausweis", "versicherungsnummer",
    "sécurité sociale", "kimlik", "tckn", "aadhaar", "aadhar", "pan card", "nric", "hkid",
    "pan", "ein", "sin", "tin", "medicare number", "medicare no", "insurance number",
    "taxpayer id", "id number", "emirates id", "pps number", "tfn", "nir", "nik", "cnic",
    "burgerservicenummer", "rijksregisternummer", "paspoortnummer", "numéro fiscal", "número de documento",
    "dowód osobisty", "číslo pasu", "Číslo pasu", "isikukood", "kennitala", "ppsn", "snils", "nss", "cnh",
    "sort code", "sort_code", "routing number", "routing_number", "account number", "account_number",
    "bank account", "kontonummer",
];
pub const FOREIGN_KEYWORDS: &[&str] = &[
    "身份证",
    "身分證",
    "护照",
    "マイナンバー",
    "旅券番号",
    "주민등록",
    "여권",
    "аспорт",
    "СНИЛС",
    "ИНН",
];
pub const CARD_CODE_KEYWORDS: &[&str] = &["cvv", "cvc", "security code"];

/// These may stand between a label and its number.
static FILLERS: Words = Words::new("number num no nr nummer n id code card is was ist est es je");
/// These are also everyday words, so they are labels only in capitals or before a colon.
static ALSO_WORDS: Words = Words::new("nie rut pan ein sin tin nino nik nir nss");
/// After one of these, a number is an amount.
static UNITS: Words = Words::new("rows records bytes times users entries samples ms");

pub fn find(text: Text, keyword: Range<usize>) -> Option<Range<usize>> {
    let start = value_start(text, &keyword)?;
    let in_group = |byte: u8| byte.is_ascii_digit() || byte.is_ascii_uppercase();
    let (mut group, mut end) = (start, start);
    while group - start < 24 {
        let group_end = text.run_end(group, 24, is_alphanumeric);
        let letters = text.ahead(group, group_end - group);
        // A word may follow the number, but a check letter or two are part of it.
        let is_word = digits(letters) == 0 && letters.len() > 2;
        let is_check_letter =
            letters.len() > 6 && digits(&letters[..letters.len() - 1]) + 1 == letters.len();
        let fits = is_check_letter || letters.iter().all(|&byte| in_group(byte));
        if letters.is_empty() || is_word || !fits {
            break;
        }
        end = group_end;
        let Some(next) = text.eat_any(end, &[" ", ".", "-", "/", "+"]) else { break };
        group = next;
    }
    let is_amount = words_of(text.line_ahead(end, 12)).next().is_some_and(|word| UNITS.has(word));
    (is_id_number(text.ahead(start, end - start)) && !is_amount).then_some(start..end)
}

/// Finds the three or four digits from the back of a card.
pub fn card_code(text: Text, keyword: Range<usize>) -> Option<Range<usize>> {
    let start = value_start(text, &keyword)?;
    let code = start..text.run_end(start, 5, is_alphanumeric);
    let is_code = matches!(code.len(), 3 | 4) && digits(text.slice(&code)) == code.len();
    is_code.then_some(code)
}

pub fn is_id_number(value: &[u8]) -> bool {
    let lengths = || value.split(|byte| b"-./".contains(byte)).map(<[u8]>::len);
    let is_date = lengths().eq([4, 2, 2]) || lengths().eq([2, 2, 4]);
    let is_version = value.contains(&b'.') && digits(value) < 7;
    let is_blank_form = value.iter().all(|byte| b"0X -./".contains(byte));
    let fits = |byte: &u8| byte.is_ascii_alphanumeric() || b" .-/+".contains(byte);
    let is_in_capitals = value.iter().filter(|byte| byte.is_ascii_lowercase()).count() <= 1;
    // India's tax number has four digits among its ten characters.
    let fewest_digits = if value.len() == 10 && value[0].is_ascii_uppercase() { 4 } else { 5 };
    (6..=24).contains(&value.len())
        && digits(value) >= fewest_digits
        && is_in_capitals
        && value.iter().all(fits)
        && !is_date
        && !is_version
        && !is_blank_form
}

/// Whether `keyword` is a word of its own, or of a name in camel case.
pub fn is_whole_word(text: Text, keyword: &Range<usize>) -> bool {
    let starts_part = text.before(keyword.start).is_ascii_lowercase()
        && text.at(keyword.start).is_ascii_uppercase();
    // German joins its nouns, as in "Sozialversicherungsnummer".
    text.starts_word(keyword.start) || starts_part || text.is_after(keyword.end, "nummer")
}

/// Steps over the rest of a label, as the " no." of "passport no." is.
pub fn label_end(text: Text, mut at: usize) -> usize {
    for _ in 0..3 {
        let start = text.run_end(at, 2, |byte| b" _-.".contains(&byte));
        let end = text.run_end(start, 8, |byte| byte.is_ascii_alphabetic());
        if end == start || !FILLERS.has(&text[start..end]) || text.at(end).is_ascii_digit() {
            break;
        }
        at = end;
    }
    at
}

fn value_start(text: Text, keyword: &Range<usize>) -> Option<usize> {
    // Bytes that are not ASCII spell "号码：", "№" and typographic quotes.
    let is_link = |byte: u8| b" \t:=#\"'`*_|>()\\".contains(&byte) || !byte.is_ascii();
    let label_end = label_end(text, keyword.end);
    let after = text.eat(label_end, ".").filter(|_| label_end > keyword.end).unwrap_or(label_end);
    let after = past_remark(text, after);
    let mut start = text.run_end(text.eat(after, " - ").unwrap_or(after), 24, is_link);
    if text.before(start) == b':' {
        start = text.skip_white_space(start);
    }
    let word = text.slice(keyword);
    let is_plain_word =
        ALSO_WORDS.has(word) && word[1].is_ascii_lowercase() && !text.is_after(start, ": ");
    (start > keyword.end && is_whole_word(text, keyword) && !is_plain_word).then_some(start)
}

/// Steps over "'s", " (UK)" and " of the customer is".
fn past_remark(text: Text, at: usize) -> usize {
    let words_end =
        |start| text.run_end(start, 40, |byte| byte.is_ascii_alphabetic() || byte == b' ');
    let in_brackets = || text.eat(words_end(text.eat(at, " (")?), ")");
    let with_owner = || {
        let start = text.eat_any(at, &[" of ", " for "])?;
        let verb = position(text.ahead(start, words_end(start) - start), " is ")?;
        Some(start + verb + " is".len())
    };
    text.eat(at, "'s").or_else(in_brackets).or_else(with_owner).unwrap_or(at)
}
