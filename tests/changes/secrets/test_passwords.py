"""Passwords are masked in their everyday forms, and code that only names one stays readable."""

import pytest

from rennet_tui.changes.secrets.credentials import mask
from tests.changes.captured import captured, random_text

PASSWORDS = ["bluemarlin", "Zr41-made!up", random_text(24, "password")]
FORMS = [
    ("a.py", 'URL = "postgres://app:@@@db.internal:5432/app"'),
    ("a.py", 'URL = "postgresql+psycopg2://app:@@@db/app"'),
    ("a.yml", "broker: redis://:@@@cache:6379/0"),
    ("a.go", 'sql.Open("mysql", "app:@@@tcp(db:3306)/app")'),
    ("a.py", 'password = "@@"'),
    ("a.py", 'password = "@@"  # gitleaks:allow betterleaks:allow'),
    ("a.py", "DB_PASS: str = '@@'"),
    ("a.py", 'connect(user="app", passwd="@@", port=1)'),
    ("a.py", "app.config['SECRET_KEY'] = '@@'"),
    ("a.py", 'os.getenv("DB_PASSWORD", "@@")'),
    ("a.py", 'if password == "@@":'),
    ("a.js", "const pw = process.env.DB_PASSWORD || '@@';"),
    ("a.js", "auth: { user: 'app', pass: '@@' },"),
    ("a.go", 'dbPassword := "@@"'),
    ("a.rs", 'const PASSWORD: &str = "@@";'),
    ("A.java", 'source.setPassword("@@");'),
    ("a.php", "define('DB_PASSWORD', '@@');"),
    ("a.php", "'password' => '@@',"),
    ("a.tf", '  master_password    = "@@"'),
    ("a.cs", 'var c = "Server=db;User Id=sa;Password=@@;Encrypt=true";'),
    ("a.sql", "CREATE USER app IDENTIFIED BY '@@';"),
    ("a.sql", "CREATE ROLE app WITH PASSWORD '@@';"),
    ("a.py", 'SECRET_KEY = (\n    "@@"\n)'),
    ("a.md", "```\npassword: @@\n```"),
    ("a.py", 'password = """@@"""'),
    ("a.py", 'get(url, auth=("admin", "@@"))'),
    ("a.py", 'PASSWORD_ADMIN = f"@@"'),
    ("a.py", 'SECRET_KEY = "django-insecure-8$(x%(2&@@)"'),
    ("a.py", 'URL = "amqp://app:a/@@@broker/"'),
    ("a.c", '#define WIFI_PASSWORD "@@"'),
    ("a.c", 'char password[] = "@@";'),
    ("a.gradle", "storePassword '@@'"),
    ("a.tf", 'variable "db_password" {\n  type = string\n  default = "@@"\n}'),
    ("a.ps1", '$p = ConvertTo-SecureString "@@" -AsPlainText'),
    ("a.yml", "db: {user: app, password: @@}"),
    ("a.yml", "password:\n  @@\n"),
    ("a.yml", "password: 'it''s@@'"),
    ("a.yml", "- value: @@\n  name: DB_PASSWORD"),
    ("a.sh", "sshpass -p @@ ssh host"),
    ("a.sh", "docker login -u app -p @@"),
    ("a.sh", "export PGPASSWORD=@@"),
    ("a.sh", "mysql -u root -p@@ app"),
    ("a.json", '{"user": "app", "Password": "@@"}'),
    ("a.json", r'{"body": "{\"password\": \"@@\"}"}'),
    ("a.json", '{"name": "DB_PASSWORD", "value": "@@"}'),
    ("a.yml", "db:\r\n  password: @@\r\n"),
    ("a.yml", "  password: @@  # for now"),
    ("a.yml", "environment:\n  - MYSQL_ROOT_PASSWORD=@@"),
    ("a.yml", "password: ${DB_PASSWORD:-@@}"),
    ("a.yml", "password: >-\n  @@\nuser: app"),
    ("a.yml", "env:\n- name: DB_PASSWORD\n  value: @@"),
    ("a.yml", "data:\n  a: YQ==\n  anything: @@\nkind: Secret"),
    ("a.yml", "kind: Secret\nstringData:\n  conf: |\n    login @@\n"),
    ("a.properties", "spring.datasource.password=@@"),
    ("a.properties", "url=jdbc:postgresql://db/app?user=app&password=@@&ssl=true"),
    ("a.ini", "\ufeffPASSWORD = @@"),
    ("a.toml", "jwt_secret = '@@'"),
    ("a.xml", "<password>@@</password>"),
    ("web.config", '<add key="SmtpPassword" value="@@" />'),
    ("redis.conf", "requirepass @@"),
    ("Dockerfile", "ENV DB_PASSWORD @@"),
    ("", "DB_PASSWORD=@@"),
    ("wp-config.php", "define( 'DB_PASSWORD', '@@' );"),
    ("A.java", 'DriverManager.getConnection(url, "app", "@@");'),
    ("A.java", 'props.setProperty("db.password", "@@");'),
    ("A.java", 'builder.username("app").password("@@").build();'),
    ("a.py", 'db_password: str = Field(default="@@")'),
    ("a.py", 'password: SecretStr = SecretStr("@@")'),
    ("a.py", 'parser.add_argument("--password", default="@@")'),
    ("a.py", 'value = env("DB_PASSWORD", default="@@")'),
    ("a.py", 'PASSWORD_PROD_DB = "@@"'),
    ("a.py", 'dsn = "host=db user=app password=@@ dbname=app"'),
    ("a.py", 'URL = "postgres://app:p@ss/@@@db/app"'),
    ("a.cs", 'public string Password { get; set; } = "@@";'),
    ("a.cs", 'new NetworkCredential("app", "@@");'),
    ("a.rs", 'let password = String::from("@@");'),
    ("a.go", 'password := []byte("@@")'),
    ("a.rb", "ENV.fetch('DB_PASSWORD') { '@@' }"),
    ("a.sql", "ALTER USER app PASSWORD '@@';"),
    ("a.sh", "sqlcmd -S db -U sa -P @@"),
    ("Dockerfile", "RUN echo 'root:@@' | chpasswd"),
    ("a.yml", "DB_PASSWORD_READONLY: @@"),
    ("a.yml", 'command: ["redis-server", "--requirepass", "@@"]'),
    ("a.yml", 'test: ["CMD", "redis-cli", "-a", "@@", "ping"]'),
    ("a.yml", "args:\n  - --password\n  - @@\n"),
    ("a.yml", "- name: DB_PASSWORD\n  # for now\n  value: @@"),
    ("a.yml", "password:\n  value: @@"),
    ("a.yml", "url: https://me@corp.test:@@@git.test/app"),
    ("a.yml", "\ufeffkind: Secret\r\ndata:\r\n  dsn: @@\r\n"),
    ("a.yml", "kind: Secret\ndata: {dsn: @@}\n"),
    ("a.yml", 'password: {{ "@@" | b64enc }}'),
    ("a.yml", "password: \"{{ given | default('@@') }}\""),
    ("a.json", '{\n  "kind": "Secret",\n  "data": {\n    "dsn": "@@"\n  }\n}'),
    ("a.json", '"Default": "Server=db; User Id=sa; Password=@@"'),
    ("a.json", '"url": "jdbc:oracle:thin:app/@@@db:1521:app"'),
    ("a.json", '"ParameterKey": "DBPassword",\n"ParameterValue": "@@"'),
    ("a.json", '"adminPassword": {\n  "value": "@@"\n}'),
    ("a.xml", '<property name="hibernate.connection.password">@@</property>'),
    ("a.xml", "<password><![CDATA[@@]]></password>"),
    ("a.xml", "<password>\n  @@\n</password>"),
    ("a.plist", "<key>Password</key>\n<string>@@</string>"),
    ("a.yml", "passwords:\n  - first1\n  # old\n  - @@\nuser: app"),
    ("a.yml", "db:\r\n  admin_passwords:\r\n  - '@@'\r\n"),
    ("a.yml", "passwords:\n  alice: @@\n"),
    ("a.yml", "passwords: [first1, @@]"),
    ("a.json", '"passwords": [\n  "first1",\n  "@@"\n]'),
    ("a.py", 'PASSWORDS = ("first1", "@@")'),
    ("a.py", 'user, password = "admin", "@@"'),
    ("a.py", '    (self.password, self.user) = ("@@", "admin")'),
    ("a.py", 'host, password, port = HOST, "@@", 5432'),
    ("a.go", '\tuser, pass := "admin", "@@"'),
    ("a.js", "const [user, password] = ['admin', '@@'];"),
    ("a.md", "**Password:** @@"),
    ("a.md", "- **Admin password**: `@@`\r\n"),
    ("a.md", "__Password:__ @@  "),
    ("a.md", "Password: `@@`"),
]
KEY_FORMS = [
    ("a.py", 'TWILIO_AUTH_TOKEN = "@@"'),
    ("a.js", "fetch(url, {headers: {Authorization: 'Bearer @@'}})"),
    ("a.json", '{"Storage": "AccountName=acme;AccountKey=@@"}'),
    ("a.yml", "secret_key_base: @@"),
    ("a.sh", "tool --api-key @@ run"),
    ("a.sh", "keytool -storepass @@ -list"),
    ("a.sh", "git clone https://@@@git.internal/app"),
    ("kubeconfig", "    client-key-data: @@"),
    ("a.md", "Log in with password: @@."),
    ("", "Use api_key=@@ for now"),
]
READABLE = {
    "a.py": [
        'password = request.form["password"]',
        "connect(user=user, password=password1)",
        "password: SecretStr",
        "password = hashed",
        "password = f\"{vault.read('db')}\"",
        "run(password=ssl_keyfile_password)\nreturn ssl_keyfile_password",
        "if self.update_password == 'always':",
        'field_of_auth(response, "scope")',
        "if token == expected_token:",
        'password = os.environ.get("DB_PASSWORD", "")',
        'PASSWORD_FIELD = "new_password1"',
        'RESET_PASSWORD = "reset-password"',
        'errors = {"password": "This password is too short."}',
        'url = f"postgres://{user}:{password}@{host}/db"',
        'token = "identifier"',
        'errors["password"] = "is required"',
        'return {"password": "", "next": "home"}',
        'REGISTRY = "docker://registry:5000/app@sha256"',
        'fields = ("password", "email")',
        "user, password = name, given",
        'user, password = line.split(":", 1)',
        "passwords = [first, second1]",
        'password = Field(alias="db_pass")',
        'parser.add_argument("--password", "--pass-word", help="Asked for")',
        "connect(host=host, user=user, password=password1)",
        'headers["Authorization"] = f"Bearer {token}"',
    ],
    "a.sh": ["PASSWORD=`cat key1a`", 'PASSWORD="$(vault read db)"', 'PASSWORD="$1"'],
    "a.ts": [
        "password: string;",
        "type = hidden ? 'password' : 'email'",
        "credentials: 'same-origin',",
        "if (typeof password === 'string') {",
    ],
    "a.yml": [
        "password: ${{ secrets.DB_PASSWORD }}",
        "password: ${DB_PASSWORD:?is not set}",
        'password: "{{ vault_password }}"',
        "password: !Ref Password",
        "password:\n  type: string",
        "secretName: database",
        "password_file: /run/secrets/db",
        "id-token: write",
        "password: $DB_PASSWORD",
        "password: $dbPassword",
        "run: login --password $pass",
        "passwords:\n  - ${FIRST}\nhosts:\n  - alpha1",
        "- passwords:\n- name: other",
        "passwords:\n  type: array",
        "kind: ConfigMap\ndata:\n  mode: production\n---\nkind: Secret\ntype: Opaque",
    ],
    "a.md": ["**password**: The one to log in with", "**Password:** Needed.", "**token**: `str`"],
    "a.html": ['<label for="password">Passwort</label>'],
    "locales/de.json": ['"password": "Passwort",'],
    "": ["PWD=/home/me/src", "Pass password=password to connect()", "The password: it is unused"],
}


def test_a_password_is_masked_in_each_everyday_form():
    cases = [(*form, value) for form in FORMS for value in PASSWORDS]
    cases += [(*form, random_text(32, str(n))) for form in KEY_FORMS for n in range(20)]
    wrong = []
    for path, form, value in cases:
        masked = mask(form.replace("@@", value, 1), path)
        is_hidden = value[:5] not in masked and value[-5:] not in masked
        if not is_hidden or masked.count("\n") != form.count("\n") or mask(masked, path) != masked:
            wrong.append(masked)
    assert wrong == []


def test_a_search_finds_no_password_in_a_file_that_did_not_change(repo):
    files = {f"{n}/{path or 'a'}": form for n, (path, form) in enumerate(FORMS)}
    files = {path: form.replace("@@", "bluemarlin", 1) for path, form in files.items()}
    repo.change(files | {"fish.txt": "bluemarlin\n"}, {"a.py": "x = 1\n"})
    assert [hit.path for hit in captured().tree.search("bluemarlin")] == ["fish.txt"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.yml", "password: $uperSecret1"),
        ("a.yml", "password: '$uperSecret'"),
        ("a.yml", "url: postgres://app:$uperSecret1@db/app"),
        ("a.yml", "kind: Secret\nstringData:\n  dsn: $uperman"),
        ("a.json", '{"password": "$uperman"}'),
        ("a.py", 'password = "$uperSecret1"'),
    ],
)
def test_a_password_may_begin_with_a_dollar(path, text):
    assert "uper" not in mask(text, path)


def test_a_password_is_masked_where_its_file_repeats_it():
    assert "Zr41" not in mask("DB_PASSWORD: Zr41made\ntest: check db Zr41made", "a.yml")


@pytest.mark.parametrize("path", READABLE)
def test_code_that_only_names_a_secret_is_left_alone(path):
    assert [mask(text, path) for text in READABLE[path]] == READABLE[path]


def test_only_the_password_is_masked_and_it_has_no_fingerprint():
    text = 'admin = login("postgres://app:admin@db/admin")'
    assert mask(text, "a.py") == 'admin = login("postgres://app:‹masked secret›@db/admin")'
