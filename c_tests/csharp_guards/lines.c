/* Every fault of a C# script has a file and a line. */
#include "guards.h"

CASE(every_fault_has_a_line) {
    open_scripts("Lines");
    throws("InExpressionProperty", "stack overflow");
    EACH(script, "InExpressionMethod", "InOverloadOfNestedClass", "InForeachOverNull", "InAwaitOfNull")
        throws(*script, "NullReferenceException");
    throws("InExpressionLambda", "DivideByZeroException");
    throws("InLastLibraryCall", "ArgumentOutOfRangeException");
    throws("InLastCallOfMonitor", "SynchronizationLockException");
    throws("InArrayIndex", "IndexOutOfRangeException");
    throws("InCast", "InvalidCastException");
    throws("InStaticInitializer", "FormatException");

    EACH(script, "InFailedTask", "InReturnedTask")
        throws(*script, "lost");
    throws("InLibraryMethodOnThread", "NotSupportedException");

    attach("InWrongParameters");
    RUN_UNTIL(errors.count);
    check_place(errors.file, errors.line);
    REPORTED(errors.status, "cannot take 0 arguments");
}
