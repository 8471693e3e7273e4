// The operator, who keeps ranges on the move, and the weather: partitions and steps of the clocks.
#pragma once

// Both go on until the calm.
void meddler_begin(void);
void meddler_order_audit(void);
