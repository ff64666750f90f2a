static const uint8_t MatcherTable[] = {
/*  0*/ OPC_SwitchOpcode /*1 cases */, 30, TARGET_VAL(ISD::ADD), // ->34
/*  4*/  OPC_Scope /*2 children */, 17, // ->23
/*  6*/   OPC_RecordChild0, // #0 = $a
/*  7*/   OPC_MoveChild1,
/*  8*/   OPC_CheckInteger, 24|128,120/*-1000*/,
/* 11*/   OPC_CheckPredicate2, // Predicate_simm12
/* 12*/   OPC_MoveParent,
/* 13*/   OPC_CheckComplexPat0, /*#*/0, // selectAddress:$ #1 #2
/* 15*/   OPC_Coverage, COVERAGE_IDX_VAL(0),
          OPC_MorphNodeTo1None, TARGET_VAL(Toy::ADDI),
          // Src: (add:{ *:[i32] } GPR:{ *:[i32] }:$a, (imm:{ *:[i32] })<<P:Predicate_simm12>>:$b) - Complexity = 7
/* 23*/  /*Scope*/ 9, // ->33
/* 24*/   OPC_CheckChild2TypeByHwMode0/*{(*:i32),(m1:i64)}*/,
/* 25*/   OPC_EmitMergeInputChains, 2, 0, 1,
/* 33*/  0, // End of Scope
/* 34*/ 0, // EndSwitchOpcode
};
static const char *INCLUDE_PATH_TABLE[] = {
"Toy.td:4",
};
