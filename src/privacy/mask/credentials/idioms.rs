//! Finds the places where particular tools and libraries take a password without naming it.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input};

use super::heuristics::is_snake_case;
use super::labels::Binding::{self, Assigned, Guessed, Literal, Mentioned};
use super::labels::LabelKind;
use super::values::Value;
use crate::privacy::mask::spelling::digits;
use crate::privacy::mask::text::{Text, holds};

/// An idiom ends within this many bytes of its keyword.
const REACH: usize = 400;

pub struct Idiom {
    /// The idiom is tried after a word that ends with one of these, in any letter case.
    pub keywords: &'static [&'static str],
    /// It matches from the end of a keyword. The first group that matches holds the value or, if it
    /// is empty, marks where the value starts.
    pattern: String,
    /// Most runs meet few idioms, so each is compiled on first use.
    regex: OnceLock<Regex>,
    binding: Binding,
    /// `hunter22`, with any `!` after it, is masked in the first example, and the second is kept.
    #[cfg_attr(not(test), expect(dead_code))]
    pub examples: [&'static str; 2],
}

fn idiom(
    keywords: &'static [&'static str],
    alternatives: &[String],
    binding: Binding,
    examples: [&'static str; 2],
) -> Idiom {
    Idiom { keywords, pattern: alternatives.join("|"), regex: OnceLock::new(), binding, examples }
}

/// These parts recur in the patterns.
const ARGUMENTS: &str =
    r#"(?:(?:[ \t]|\\\r?\n)+(?:"[^"\n]*"|'[^'\n]*'|[^\s"'`|;&\\]|\\[^\sn])*)*?(?:[ \t]|\\\r?\n)"#;
const STRING: &str = r#"(?:"[^"\n]*"|'[^'\n]*')"#;
const WORD: &str = r#"(?:"[^"\n]*"|'[^'\n]*'|[^\s|]+)"#;
const COLON: &str = "[*_]*:[*_]*";
const USER: &str = r"[\w.+@${}/\\-]*";
const USER_OPTION: &str = r"-(?:[a-zA-Z]*[uUa]|-user|-proxy-user|-auth)[ =]*";
const READS_SECRET: &str = r"(?:-password-stdin|-with-token|passwd +--stdin|-passphrase-fd|secrets? (?:set|put|create|versions add))";
const CODE: &str = r"(?:[a-z0-9]{4,6}-[a-z0-9]{4,6}|\d{4} ?\d{4})";
/// This empty group marks where the value starts.
const VALUE: &str = "()";
/// This one marks a place where even a plain word is a password.
const SURE_VALUE: &str = "(?<sure>)";

#[rustfmt::skip]
pub static IDIOMS: LazyLock<Vec<Idiom>> = LazyLock::new(|| vec![
    idiom(
        &["mysql", "mysqldump", "mysqladmin", "mariadb"],
        &[format!(r"[\w-]*{ARGUMENTS}-p{VALUE}\S")],
        Literal, ["mysqldump -u root -phunter22 shop", "mysql -u root -p shop"],
    ),
    idiom(
        &["7z", "7za", "rar"],
        &[format!(r" [aex]{ARGUMENTS}-h?p{VALUE}[^\s]")],
        Literal, ["7z x -phunter22 a.7z", "7z x -p a.7z"],
    ),
    idiom(
        &["sshpass"],
        &[format!(r" +-p *{VALUE}")],
        Literal, ["sshpass -p hunter22 ssh box", "sshpass -e ssh -p 2222 box"],
    ),
    idiom(
        &["mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport", "cqlsh", "cypher-shell"],
        &[
            format!(r"{ARGUMENTS}(?:-u|--username) +{WORD}{ARGUMENTS}-p +{SURE_VALUE}"),
            format!(r"{ARGUMENTS}-p +{VALUE}"),
        ],
        Mentioned, ["mongosh -u app -p hunter22", "docker run --name mongo -p 27017:27017 mongo"],
    ),
    idiom(
        &["login"],
        &[
            format!(r"{ARGUMENTS}(?:-u|--username)[ =]+{WORD}{ARGUMENTS}-p[ =]+{SURE_VALUE}"),
            format!(r"{ARGUMENTS}-p[ =]+{VALUE}"),
            format!(r"\( *{WORD}, *{VALUE}{STRING} *\)"),
            format!(r" +{VALUE}[\w-]{{20}}"),
        ],
        Mentioned, ["docker login -u ci -p hunter22", "login -p staging"],
    ),
    idiom(
        &["login", "log in", "sign in", "credentials", "creds"],
        &[format!(r"(?: (?:for|to|on|of)(?: [\w.-]+){{1,4}}(?: is| are|{COLON})| is| are| as| with| using|{COLON})? +[\w.@-]+(?: +/ +| with |:){VALUE}[^/]")],
        Mentioned, ["log in with ana / hunter22", "sign in as ana with OAuth2"],
    ),
    idiom(
        &["log in", "login", "sign in", "get in", "protected", "encrypted", "locked", "unlock it"],
        &[format!(r#" with +{VALUE}["'`]?\w+[!@#$%^&*]"#)],
        Guessed, ["the zip is protected with hunter22!", "I can't sign in with Chrome120"],
    ),
    idiom(
        &[" -u", "-username"],
        &[format!(r" +{WORD} +-p +{VALUE}")],
        Mentioned, ["twine upload -u ana -p hunter22", "docker run -u 1000 -p 8080:80 web"],
    ),
    idiom(
        &["useradd", "usermod", "xfreerdp"],
        &[format!(r"{ARGUMENTS}(?:-p +|/p:){VALUE}")],
        Literal, ["xfreerdp /u:ana /p:hunter22", "useradd -m ana"],
    ),
    idiom(
        &["sqlplus", "lftp"],
        &[
            format!(r"{ARGUMENTS}\w+/([^\s@]+)@"),
            format!(r" +(?:-[sSlL] +)?\w+/{VALUE}\w+(?:$| as | @)"),
            format!(r"{ARGUMENTS}-u +\w+,{VALUE}"),
        ],
        Literal, ["lftp -u ana,hunter22 files", "sqlplus / as sysdba"],
    ),
    idiom(
        &["snmpwalk", "snmpget"],
        &[format!(r"{ARGUMENTS}-[cAX] +{VALUE}")],
        Mentioned, ["snmpwalk -v2c -c hunter22 box", "snmpwalk -v2c -c public box"],
    ),
    idiom(
        &["setuser"],
        &[format!(r"{ARGUMENTS}>{VALUE}")],
        Literal, ["ACL SETUSER app on >hunter22 ~*", "ACL SETUSER app off"],
    ),
    idiom(
        &["password", "secret"],
        &[
            format!(r" [0-9] {VALUE}"),
            format!(r#"['"\]]*\)\.(?:type|fill|send_keys|sendKeys)\({VALUE}{STRING}"#),
            format!(r#"['"]? +--value[ =]+{VALUE}"#),
            format!(r#"(?:"\]=>\s*string\(\d+\) |";s:\d+:|['"], with: |</t[dh]>\s*<td>|</dt>\s*<dd>|:? ?"\s+send (?:-- )?|"\r?\n\r?\n){VALUE}"#),
            format!(r"-stdin[^\n|<]*<<< *{VALUE}"),
            format!(r#"" *\{{[^{{}}]*?\sdefault *= *{VALUE}{STRING}"#),
        ],
        Mentioned, ["username ana password 0 hunter22", "reset the password 3 times"],
    ),
    idiom(
        &["jwt.sign", "jwt.verify", "jwt.encode", "jwt.decode"],
        &[format!(r"\((?:\{{[^}}]*\}}|[\w.]+), *{VALUE}{STRING}")],
        Assigned, ["jwt.sign(claims, 'hunter22')", "jwt.sign(claims, secret)"],
    ),
    idiom(
        &["redis-cli", "valkey-cli"],
        &[format!(r"{ARGUMENTS}(?:-a|(?i:auth)) +{VALUE}")],
        Literal, ["redis-cli -h cache -a hunter22 ping", "redis-cli -a $REDIS_PASSWORD"],
    ),
    idiom(
        &["sqlcmd", "bcp", "snowsql", "security import", "mosquitto", "ipmitool", "zip"],
        &[format!(r"\w*{ARGUMENTS}-P *{VALUE}")],
        Literal, ["sqlcmd -U sa -P hunter22", "zip -r site.zip public"],
    ),
    idiom(
        &["ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami", "ldappasswd", "smbpasswd", "-generic-password", "-internet-password"],
        &[format!(r"{ARGUMENTS}-w +{VALUE}[^-]")],
        Literal, ["ldapsearch -x -D cn=admin -w hunter22", "ldapsearch -x -W -b dc=shop"],
    ),
    idiom(
        &["curl", "http", "https"],
        &[
            format!(r#"{ARGUMENTS}{USER_OPTION}["']?{VALUE}\w{{20,}}:["'\s]"#),
            format!(r#"{ARGUMENTS}{USER_OPTION}"{USER}:([^/"\n][^"\n]*)""#),
            format!(r"{ARGUMENTS}{USER_OPTION}'{USER}:([^/'\n][^'\n]*)'"),
            format!(r#"{ARGUMENTS}{USER_OPTION}["']?{USER}:{VALUE}[^/]"#),
            format!(r#"{ARGUMENTS}-b +["']?[\w.-]+={VALUE}[\w%.-]{{16}}"#),
        ],
        Literal, ["curl -su admin:hunter22 localhost", "curl -u admin localhost:8080"],
    ),
    idiom(
        &["smbclient"],
        &[format!(r#"{ARGUMENTS}-U *["']?[\w.\\/-]+%{VALUE}"#)],
        Literal, ["smbclient //nas/share -U ana%hunter22", "smbclient -U ana //nas/share"],
    ),
    idiom(
        &["openssl"],
        &[format!(r"{ARGUMENTS}-[kK] +{VALUE}")],
        Literal, ["openssl enc -aes-256-cbc -k hunter22", "openssl req -key site.key"],
    ),
    idiom(
        &["ssh-keygen"],
        &[format!(r"{ARGUMENTS}-[NP] +{VALUE}")],
        Literal, ["ssh-keygen -t ed25519 -N hunter22", "ssh-keygen -N '' -f id"],
    ),
    idiom(
        &["htpasswd"],
        &[format!(r" +(?:-\w*(?:nb|bn|nBb|Bbn)\w* +|-\w*b\w*(?: +-\w+)* +{WORD} +){WORD} +{VALUE}")],
        Literal, ["htpasswd -bc .htpasswd ana hunter22", "htpasswd -c .htpasswd ana"],
    ),
    idiom(
        &["rabbitmqctl"],
        &[format!(r" +(?:add_user|change_password) +{WORD} +{VALUE}")],
        Literal, ["rabbitmqctl add_user app hunter22", "rabbitmqctl list_users -p shop"],
    ),
    idiom(
        &["net user", "wpa_passphrase"],
        &[format!(r" +{WORD} +{VALUE}[^/]")],
        Mentioned, ["net user ana hunter22 /add", "net user ana /delete"],
    ),
    idiom(
        &["net use"],
        &[format!(r"{ARGUMENTS}/(?i:user):{WORD} +{VALUE}[^/*]")],
        Mentioned, [r"net use Z: \\nas\share /user:ana hunter22", r"net use Z: \\nas\share /user:ana *"],
    ),
    idiom(
        &["secret set", "secret put"],
        &[
            format!(r"{ARGUMENTS}(?:-b|--body|--value)[ =]+{VALUE}"),
            format!(r"[^\n|<]*<<< *{VALUE}"),
        ],
        Literal, ["gh secret set DEPLOY --body hunter22", "gh secret set DEPLOY < key.txt"],
    ),
    idiom(
        &["echo", "printf"],
        &[
            format!(r#" (?:-n |'%s' )?["']?\w+:{VALUE}{WORD} *\| *(?:sudo +)?chpasswd"#),
            format!(r" (?:-n |'%s' )?{VALUE}{WORD} *\| *(?:sudo +-S|kinit|[^|\n]*{READS_SECRET})"),
        ],
        Literal, ["echo hunter22 | docker login --password-stdin", "echo hello | sudo tee motd"],
    ),
    idiom(
        &["-securestring"],
        &[format!(r" +(?:-\w+ +)*{VALUE}{STRING}")],
        Literal, ["ConvertTo-SecureString 'hunter22' -AsPlainText", "ConvertTo-SecureString $plain"],
    ),
    idiom(
        &["identified"],
        &[format!(r#"(?i) +(?:with +\w+ +)?(?:by|as) +(?:password +)?(?:{VALUE}['"\\]|{VALUE}\w*\d\w*(?:;|$))"#)],
        Literal, ["CREATE USER app IDENTIFIED BY 'hunter22';", "a row is identified by its key"],
    ),
    idiom(
        &["auth", "credential", "credentials", "authenticate"],
        &[
            format!(r"(?: *[=:] *)?[(\[] *(?:{STRING}|[\w.]+), *(?:Some\()?{VALUE}{STRING} *[)\]]"),
            format!(r#"\("", *(?:{STRING}|[\w.]+), *{VALUE}{STRING}"#),
        ],
        Assigned, ["get(url, auth=('ana', 'hunter22'))", "get(url, auth=(user, password))"],
    ),
    idiom(
        &["getconnection", "mysqli", "mysqli_connect", "new pdo"],
        &[format!(r"\( *(?:{STRING}|[$\w.]+), *(?:{STRING}|[$\w.]+), *{VALUE}{STRING}")],
        Assigned, [r#"getConnection(url, "sa", "hunter22")"#, "getConnection(url, user, password)"],
    ),
    idiom(
        &["{sha", "{ssha"],
        &[format!(r"\}}{VALUE}")],
        Mentioned, ["ana:{SHA}hunter22", "commit/{sha}/files"],
    ),
    idiom(
        &["put-parameter"],
        &[
            format!(r"{ARGUMENTS}SecureString{ARGUMENTS}--value[ =]+{VALUE}"),
            format!(r"{ARGUMENTS}--value[ =]+{VALUE}{WORD}{ARGUMENTS}SecureString"),
        ],
        Literal, ["aws ssm put-parameter --type SecureString --value hunter22", "aws ssm put-parameter --type String --value eu-west-1"],
    ),
    idiom(
        &["alias set", "config host add"],
        &[format!(r" +{WORD} +https?://{WORD} +{WORD} +{VALUE}")],
        Mentioned, ["mc alias set prod https://s3.internal ana hunter22", "gh alias set co 'pr checkout'"],
    ),
    idiom(
        &["snmp-server community"],
        &[format!(r" +{VALUE}")],
        Mentioned, ["snmp-server community hunter22 RO", "snmp-server community public RO"],
    ),
    idiom(
        &["vault login", "bao login", "operator unseal"],
        &[format!(r#"(?: +-\S+)* +{VALUE}["']?\w[\w.+/-]*=?(?:[\s"'`;]|$)"#)],
        Mentioned, ["vault login -no-print hunter22", "vault login -method=ldap username=ana1990"],
    ),
    idiom(
        &["bundle config"],
        &[format!(r#"(?: +set| +--\w+)* +(?:https?://)?[\w-]+\.[^\s:]+(?::\d\S*)? +["']?(?:{VALUE}\w{{20}}|[\w.@%-]+:{SURE_VALUE}[^/])"#)],
        Mentioned, ["bundle config gems.example.com ana:hunter22", "bundle config mirror.https://rubygems.org localhost:9292"],
    ),
    idiom(
        &["kv put"],
        &[format!(r"{ARGUMENTS}value={VALUE}")],
        Mentioned, ["vault kv put secret/db value=hunter22", "vault kv put secret/db value=@db.json"],
    ),
    idiom(
        &["::add-mask"],
        &[format!(r"::{VALUE}")],
        Literal, [r#"echo "::add-mask::hunter22""#, r#"echo "::add-mask::$TOKEN""#],
    ),
    idiom(
        &["zugangsdaten", "identifiants", "credenciales"],
        &[format!(r" *(?:{COLON}| sind| sont| son) +[\w.@-]+(?: +/ +|:){VALUE}[^/]")],
        Mentioned, ["Zugangsdaten: ana / hunter22", "Zugangsdaten: siehe Tresor"],
    ),
    idiom(
        &["recovery code", "recovery codes", "backup code", "backup codes"],
        &[
            format!(r"(?:{COLON})?\s+(?<sure>(?:{CODE}\s+)+{CODE})\b"),
            format!(r"(?: is|{COLON}) +{VALUE}"),
        ],
        Mentioned, ["recovery code: hunter22", "the recovery code is missing"],
    ),
    idiom(
        &[" -p"],
        &[format!(r#" +["']?{VALUE}\w+[!@#]"#)],
        Guessed, ["anytool -p hunter22!", "mkdir -p Reports2031"],
    ),
    idiom(
        &["signtool", "schtasks"],
        &[format!(r"{ARGUMENTS}/r?p +{VALUE}")],
        Literal, ["signtool sign /p hunter22 a.exe", "signtool verify /pa a.exe"],
    ),
    idiom(
        &["-keychain"],
        &[format!(r" +-p +{VALUE}")],
        Literal, ["security unlock-keychain -p hunter22", "security unlock-keychain -p $KEYCHAIN"],
    ),
    idiom(
        &["nuget push"],
        &[format!(r"{ARGUMENTS}-k +{VALUE}")],
        Mentioned, ["dotnet nuget push a.nupkg -k hunter22", "dotnet nuget push a.nupkg -k az"],
    ),
    idiom(
        &["http-basic", "-setairportnetwork", "mosquitto_passwd -b"],
        &[format!(r"(?:\.\S+| +{WORD}) +{WORD} +{VALUE}")],
        Mentioned, ["poetry config http-basic.shop ana hunter22", "poetry config http-basic.shop --unset"],
    ),
    idiom(
        &["pypi-token", "enable secret", "isakmp key", "-server key", "ocommunity", "rwcommunity"],
        &[format!(r"\S* +(?:[07] +)?{VALUE}")],
        Mentioned, ["tacacs-server key hunter22", "rocommunity public"],
    ),
    idiom(
        &["--user", "stats auth", "user.info", "userinfo", "userpwd", "btoa", "b64encode"],
        &[format!(r#"[ =(,]+b?["']?[\w.@-]+:{VALUE}[^/]"#)],
        Mentioned, ["etcdctl --user root:hunter22 get", "docker run --user 1000:1000 web"],
    ),
    idiom(
        &[" admin", " root"],
        &[format!(r"(?: / |:){VALUE}|/{VALUE}(?:[a-z]+\d+\b|\w+[!@#]|[A-Za-z]+\d{{3}})")],
        Guessed, ["use admin/hunter22 for now", "merge admin/fix-1234"],
    ),
    idiom(
        &["\npass"],
        &[format!(r" {VALUE}\S+$")],
        Guessed, ["USER ana\nPASS hunter22", "ok\nPASS TestLogin2FA"],
    ),
    idiom(
        &["password"],
        &[r#"["']? ?[=:] ?["']?((?:[a-z]{4} ){3}[a-z]{4})(?:["']|$)"#.to_owned()],
        Literal, ["password=hunter22", "password: must have been sent"],
    ),
    idiom(
        &["\"kty"],
        &[format!(r#""[^{{}}]*?"[dk]": *{VALUE}"#)],
        Mentioned, [r#"{"kty": "oct", "k": "hunter22"}"#, r#"{"kty": "RSA", "e": "AQAB"}"#],
    ),
    idiom(
        &["createhmac", "hash_hmac"],
        &[
            format!(r"\({STRING}, *{VALUE}{STRING}\)"),
            format!(r"\({STRING}, *[$\w.]+, *{VALUE}{STRING}"),
        ],
        Assigned, ["createHmac('sha256', 'hunter22')", "createHmac('sha256', secret)"],
    ),
    idiom(
        &["secretkeyspec", "bcrypt.hash", "bcrypt.hashsync", "hashpw", "password_hash", "hashpassword", "hash_password"],
        &[format!(r"\({VALUE}b?{STRING}")],
        Mentioned, ["bcrypt.hash('hunter22', 10)", "bcrypt.hash(password, 10)"],
    ),
]);

/// Finds the secret after one of the idiom's keywords.
pub fn find(text: Text, idiom: &Idiom, keyword_end: usize) -> Option<Range<usize>> {
    let keyword_end = text.eat(keyword_end, ".exe").unwrap_or(keyword_end);
    let regex = idiom.regex.get_or_init(|| compile(&idiom.pattern));
    let input = Input::new(text.ahead(keyword_end, REACH)).anchored(Anchored::Yes);
    if !regex.is_match(input.clone()) {
        return None;
    }
    let mut groups = regex.create_captures();
    regex.search_captures(&input, &mut groups);
    let group = groups.iter().skip(1).flatten().next()?;
    let (start, end) = (keyword_end + group.start, keyword_end + group.end);
    let value =
        if start < end { Value::within(text, start..end) } else { Value::read(text, start) };
    let binding = if groups.get_group_by_name("sure").is_some() { Literal } else { idiom.binding };
    value.secret(LabelKind::Password, binding).filter(|range| !is_other_option(text, range))
}

/// A tool's name is also that of folders and containers: `find /var/lib/mysql -print`,
/// `docker run --name mysql -p3306:3306`. After MySQL's `-p` and a space comes the database.
fn is_other_option(text: Text, value: &Range<usize>) -> bool {
    let is_port = |part: &[u8]| (2..=5).contains(&part.len()) && digits(part) == part.len();
    let bytes = text.slice(value);
    let is_database = text.is_after(value.start, " -p ")
        && holds(text.line_behind(value.start, 80), "mysql")
        && is_snake_case(bytes);
    is_database
        || bytes.contains(&b':') && bytes.rsplit(|&byte| byte == b':').take(2).all(is_port)
        || [" -print", " -print0", " -perm", " -prune", " -path"]
            .iter()
            .any(|option| text.is_after(value.end, option))
}

pub fn compile(pattern: &str) -> Regex {
    let syntax = syntax::Config::new().unicode(false).utf8(false).multi_line(true).crlf(true);
    let config = Regex::config().dfa(false).onepass(false).auto_prefilter(false).utf8_empty(false);
    Regex::builder()
        .syntax(syntax)
        .configure(config)
        .build(pattern)
        .expect("a test compiles each pattern")
}
