#include "core/command.h"
#include "tests/unit/unit.h"

TEST(every_command_is_found_by_its_opcode_and_its_name)
{
    for (unsigned op = 1; op < OP_END; op++) {
        const struct command *command = command_by_op(op);
        require(command);
        assert_int_equal(command->op, op);
        assert_ptr_equal(command_by_name(text_of(command->name)), command);
    }
    assert_ptr_equal(command_by_name(TEXT("nextId")), command_by_op(OP_NEXTID));
}

TEST(unknown_opcodes_and_names_find_nothing)
{
    assert_null(command_by_op(0));
    assert_null(command_by_op(OP_END));
    assert_null(command_by_name(TEXT("")));
    assert_null(command_by_name(TEXT("CLAIMED")));
}

TEST(a_command_is_routed_by_name_exactly_if_it_takes_one)
{
    for (unsigned op = 1; op < OP_END; op++) {
        const struct command *command = command_by_op(op);
        assert_int_equal(command->arguments[COUNT_OF(command->arguments) - 1], FIELD_NONE);
        bool takes_name = false;
        for (const enum field *field = command->arguments; *field != FIELD_NONE; field++)
            takes_name |= *field == FIELD_NAME;
        if (command->route != ROUTE_STEWARD) // which may be asked about a name
            assert_int_equal(command->route == ROUTE_BY_NAME, takes_name);
        assert_int_equal(command->most_names > 0, takes_name);
    }
}

TEST(usage_lines_show_arguments_repeats_and_options)
{
    const char *lines[] = {
        [OP_CLAIM] = "CLAIM ns name owner [WHY] [KEY key] [FORCE]",
        [OP_RELEASE] = "RELEASE ns name owner [ID id] [WHY] [KEY key] [FORCE]",
        [OP_AVAILABLE] = "AVAILABLE ns name [name...]",
        [OP_NEXTID] = "NEXTID [count] [AFTER id]",
        [OP_STATUS] = "STATUS",
        [OP_END] = NULL,
    };
    for (unsigned op = 1; op < OP_END; op++) {
        char usage[COMMAND_USAGE_SIZE];
        assert_true(strlen(command_usage(command_by_op(op), usage)) < sizeof usage);
        if (lines[op])
            assert_string_equal(usage, lines[op]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_is_found_by_its_opcode_and_its_name),
        cmocka_unit_test(unknown_opcodes_and_names_find_nothing),
        cmocka_unit_test(a_command_is_routed_by_name_exactly_if_it_takes_one),
        cmocka_unit_test(usage_lines_show_arguments_repeats_and_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
