const int negative1 = in1 < 0, negative2 = in2 < 0;
const int x1 = negative1 != negative2 ? negative2 - negative1 : (U(in1) > U(in2)) - (U(in1) < U(in2)), x2 = 0;
