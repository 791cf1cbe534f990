/* `gridstride puzzle`: its command line, and the actions that only print. */
#include "base/library.h"
#include "cli/cli.h"
#include "cli/puzzle/workspace.h"
#include "cli/target.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: gridstride puzzle ACTION [ARGUMENTS] [OPTIONS]\n"
    "\n"
    "Teaches CUDA by small kernels that you write, in CUDA C or with Numba, with no GPU. One "
    "passes\n"
    "if it is right on random inputs at several sizes, has no race or other finding, and keeps "
    "the\n"
    "puzzle's budget. N is a puzzle's number or name, and DIR is the working directory if it is "
    "left\n"
    "out. The first fourteen follow Sasha Rush's GPU-Puzzles.\n"
    "\n"
    "  init DIR                 write a file to start from for each puzzle; it replaces nothing\n"
    "  watch [DIR]              check each file as it is saved, and move on when it passes\n"
    "  check N [FILE]           check one, with exit status 0 only if it passes\n"
    "  list [DIR]               list the puzzles, and mark those that are solved\n"
    "  lesson N                 print a puzzle's lesson and its task\n"
    "  hint N [K]               print its first hint, or hint K\n"
    "  solution N               print a solution\n"
    "\n"
    "  --python                 use Numba, not CUDA C\n"
    "  --puzzles DIR            add the puzzles in this folder, as GRIDSTRIDE_PUZZLES does\n"
    "  --seed N                 check and watch: use the inputs of the run that printed this seed\n"
    "  -o, --output FILE        check and watch: write the page there, not to the checked file's\n"
    "                           name with .html added\n"
    "  --no-page                check and watch: write no page\n"
    "  --json FILE              check and watch: also write the score as JSON\n"
    "  --timeout SECONDS        check and watch: give up after that long, not after 120\n"
    "\n"
    "Example: gridstride puzzle init mine && gridstride puzzle watch mine\n";

enum { A_WORD = 1, PYTHON = 256, PUZZLES, SEED, NO_PAGE, JSON, TIMEOUT, DEFAULT_TIMEOUT = 120 };

static const struct option options[] = {{"help", no_argument, NULL, 'h'},
                                        {"python", no_argument, NULL, PYTHON},
                                        {"puzzles", required_argument, NULL, PUZZLES},
                                        {"seed", required_argument, NULL, SEED},
                                        {"output", required_argument, NULL, 'o'},
                                        {"no-page", no_argument, NULL, NO_PAGE},
                                        {"json", required_argument, NULL, JSON},
                                        {"timeout", required_argument, NULL, TIMEOUT},
                                        {0}};

typedef struct command {
    gs_arena arena;
    gs_strings words;
    const char *own_puzzles;
    bool wants_python, has_settings;
    puzzle_settings settings;
    puzzle_catalog catalog;
    puzzle *puzzle;    /* that was named */
    const char *extra; /* the word after the action and the puzzle, or NULL */
} command;

static const char *folder_of(const command *c) {
    return c->extra ? c->extra : ".";
}

static puzzle_language language_in(const command *c, const char *folder) {
    return puzzle_language_in(&c->catalog, folder, c->wants_python);
}

static int print(gs_status status, const gs_text *text) {
    if (status != GS_OK)
        return puzzle_complain();
    fputs(gs_text_string(text), stdout);
    return 0;
}

static int init(command *c) {
    return puzzle_init(&c->catalog, c->extra, c->wants_python ? PUZZLE_PYTHON : PUZZLE_CUDA) ==
                   GS_OK
               ? 0
               : puzzle_complain();
}

static int watch(command *c) {
    return puzzle_watch(&c->catalog, folder_of(c), language_in(c, folder_of(c)), c->settings);
}

static int check(command *c) {
    const char *usual = puzzle_path_in(&c->arena, ".", c->puzzle, language_in(c, "."));
    if (!c->extra && access(usual, F_OK) != 0)
        return cli_usage_error("puzzle", "there is no %s here; name the file to check", usual);
    return puzzle_check_and_note(c->puzzle, c->extra ? c->extra : usual, c->settings);
}

static int list(command *c) {
    gs_text out = {&c->arena};
    puzzle_language language = language_in(c, folder_of(c));
    if (access(folder_of(c), F_OK) != 0)
        return print(gs_fail(GS_ERROR_IO, "cannot open %s: %s", folder_of(c), strerror(errno)),
                     &out);
    for (const puzzle *p = c->catalog.puzzles; p < c->catalog.puzzles + c->catalog.count; p++) {
        bool is_solved =
            puzzle_is_solved(&c->arena, p, puzzle_path_in(&c->arena, folder_of(c), p, language));
        puzzle_add_lines(&out,
                         gs_format(&c->arena, "%3d  %-16s %s%s", p->number, p->name, p->summary,
                                   is_solved ? " (solved)" : ""),
                         "", 1);
    }
    return print(gs_arena_status(&c->arena), &out);
}

static int lesson(command *c) {
    gs_text out = {&c->arena};
    puzzle_language language = language_in(c, ".");
    gs_status status = puzzle_lesson(&out, c->puzzle, language, "");
    gs_text_format(&out, "Kernel  %s\n", puzzle_signature(&c->arena, c->puzzle, language));
    return print(status, &out);
}

static int hint(command *c) {
    gs_text out = {&c->arena};
    char *end;
    long number = strtol(c->extra ? c->extra : "1", &end, 10);
    if (*end)
        return cli_usage_error("puzzle", "a hint has a number, not '%s'", c->extra);
    return print(puzzle_hint(&out, c->puzzle, language_in(c, "."), number), &out);
}

static int solution(command *c) {
    gs_text out = {&c->arena};
    const char *name = gs_format(&c->arena, "solution%s", puzzle_suffix(language_in(c, ".")));
    const char *text;
    gs_status status = puzzle_read_file(&c->arena, c->puzzle, name, &text);
    if (status == GS_OK)
        puzzle_add_lines(&out, text, "", INT32_MAX);
    return print(status, &out);
}

static const struct action {
    const char *name, *takes;
    int (*run)(command *c);
    size_t least, most; /* words */
    bool names_puzzle, checks;
} actions[] = {{"init", "DIR", init, 1, 1},
               {"watch", "[DIR]", watch, 0, 1, false, true},
               {"check", "N [FILE]", check, 1, 2, true, true},
               {"list", "[DIR]", list, 0, 1},
               {"lesson", "N", lesson, 1, 1, true},
               {"hint", "N [K]", hint, 1, 2, true},
               {"solution", "N", solution, 1, 1, true}};

static gs_status read_option(command *c, int option, const char *value) {
    puzzle_settings *s = &c->settings;
    char *end;
    c->has_settings |= option != A_WORD && option != PYTHON && option != PUZZLES;
    switch (option) {
    case A_WORD: gs_strings_add(&c->words, value); return GS_OK;
    case PYTHON: c->wants_python = true; return GS_OK;
    case PUZZLES: c->own_puzzles = value; return GS_OK;
    case NO_PAGE: s->has_no_page = true; return GS_OK;
    case SEED:
        s->has_seed = true;
        s->seed = strtoull(value, &end, 10);
        return *end || *value < '0' || s->seed > UINT32_MAX
                   ? gs_fail(GS_ERROR_INVALID, "--seed needs a whole number below 2^32, not '%s'",
                             value)
                   : GS_OK;
    case TIMEOUT: return cli_read_timeout(value, &s->timeout);
    default: *(option == JSON ? &s->json : &s->page) = value; return GS_OK;
    }
}

static int act(command *c, const struct action *action) {
    size_t count = c->words.count - 1;
    size_t extra = 1 + action->names_puzzle;
    c->extra = count >= extra ? c->words.items[extra] : NULL;
    if (count < action->least || count > action->most || (c->extra && !*c->extra))
        return cli_usage_error("puzzle", "it is 'gridstride puzzle %s %s'", action->name,
                               action->takes);
    if (c->has_settings && !action->checks)
        return cli_usage_error("puzzle", "%s takes no option but --python and --puzzles",
                               action->name);
    if (c->settings.page && c->settings.has_no_page)
        return cli_usage_error("puzzle", "--output and --no-page do not go together");
    if (puzzle_catalog_open(&c->catalog, c->own_puzzles) != GS_OK)
        return puzzle_complain();
    if (action->names_puzzle && puzzle_find(&c->catalog, c->words.items[1], &c->puzzle) != GS_OK)
        return cli_usage_error("puzzle", "%s", gs_error_cause());
    for (puzzle *p = c->catalog.puzzles; p < c->catalog.puzzles + c->catalog.count; p++)
        if ((!c->puzzle || p == c->puzzle) && puzzle_load(&c->arena, p) != GS_OK)
            return puzzle_complain();
    return action->run(c);
}

static int run(command *c, int argc, char **argv) {
    opterr = 0;
    for (int option; (option = getopt_long(argc, argv, "-:ho:", options, NULL)) != -1;) {
        if (option == 'h') {
            fputs(help, stdout);
            return 0;
        }
        if (option == '?' || option == ':')
            return cli_usage_error("puzzle",
                                   option == ':' ? "%s needs a value" : "there is no option %s",
                                   argv[optind - 1]);
        if (read_option(c, option, optarg) != GS_OK)
            return cli_usage_error("puzzle", "%s", gs_error_cause());
    }
    gs_strings_extend(&c->words, (const char *const *)argv + optind);
    if (!c->words.count) {
        fputs(help, stderr);
        return EXIT_USAGE;
    }
    if (c->words.count == 2 && strcmp(c->words.items[0], PUZZLE_RUNNER_ACTION) == 0)
        return puzzle_run_plan(c->words.items[1]);
    for (size_t k = 0; k < GS_LENGTH(actions); k++)
        if (strcmp(c->words.items[0], actions[k].name) == 0)
            return act(c, &actions[k]);
    return cli_usage_error("puzzle", "there is no action '%s'", c->words.items[0]);
}

int cli_puzzle(int argc, char **argv) {
    command c = {.words = {&c.arena},
                 .own_puzzles = gs_environment("GRIDSTRIDE_PUZZLES"),
                 .settings = {.has_colour = isatty(STDOUT_FILENO) && !gs_environment("NO_COLOR"),
                              .timeout = DEFAULT_TIMEOUT},
                 .catalog = {&c.arena}};
    int status = run(&c, argc, argv);
    gs_arena_free(&c.arena);
    return status;
}
