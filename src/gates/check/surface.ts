const UI_FILE =
  /\.(html?|css|s[ac]ss|less|styl|[jt]sx|vue|svelte|astro|erb|haml|slim|hbs|ejs|pug|njk|jinja2?|twig|liquid|blade\.php|heex|cshtml|razor|gohtml|templ)$/i;
const UI_SCRIPT = /(^|\/)(public|static|components|pages|views)\/.*\.[cm]?[jt]s$/i;
/** At the top of the project or of a workspace's package. Deeper down, `docs` may be a page of the app. */
const NOT_SERVED = /^((packages|apps)\/[^/]+\/)?(docs?|examples?|coverage)\/|\.stories\.\w+$/i;

/** Those of the changed files that plainly make up what a user sees. Tests are left out by the caller. */
export function uiFiles(paths: readonly string[]): string[] {
  return paths.filter((path) => (UI_FILE.test(path) || UI_SCRIPT.test(path)) && !NOT_SERVED.test(path));
}
