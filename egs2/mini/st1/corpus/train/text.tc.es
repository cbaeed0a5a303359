f1_train0_00 Mis barcos no son verdes.
f1_train0_01 ¿Quién vende mis casas?
f1_train0_02 ¿Dónde está la silla grande?
f1_train0_03 Mi hijo no quiere un barco verde.
f1_train0_04 María quiere vender un libro nuevo.
f1_train0_05 ¿Dónde están las sillas rojas de Luis?
f1_train0_06 La casa de la niña es vieja.
f1_train0_07 No vendo mi coche viejo.
f1_train0_08 ¿Por qué quieren una casa?
f1_train0_09 Los libros de Luis son rojos.
f1_train0_10 Los libros de María son grandes.
f1_train0_11 Vendo la silla vieja.
f1_train0_12 Compramos el libro nuevo.
f1_train0_13 El hombre ya no quiere los coches.
f1_train0_14 Queremos las mesas grandes.
f1_train0_15 Mi coche no es viejo.
f1_train0_16 María también los vende.
f1_train0_17 Mi barco es grande.
f1_train0_18 También tienen las casas grandes.
f1_train0_19 ¿Por qué quiere mi madre mi casa?
f1_train0_20 ¿Dónde están las sillas nuevas de Pedro?
f1_train0_21 ¿Por qué compra mi madre el libro nuevo?
f1_train0_22 ¿Dónde está el libro grande de la mujer?
f1_train0_23 No compramos los barcos rojos.
f1_train0_24 ¿Dónde están los coches grandes de mi hijo?
f1_train0_25 ¿Dónde están los coches grandes del niño?
f1_train0_26 ¿Dónde está mi barco rojo?
f1_train0_27 ¿Dónde están las sillas del niño?
f1_train0_28 No quiero las mesas.
f1_train0_29 La mujer tiene las sillas de Luis.
f1_train1_00 No compran mis libros.
f1_train1_01 El hombre quiere vender mis mesas rojas.
f1_train1_02 El libro del niño es rojo.
f1_train1_03 Venden los libros verdes.
f1_train1_04 Pedro quiere la mesa grande del niño.
f1_train1_05 Compramos tres casas nuevas.
f1_train1_06 Mi barco no es grande.
f1_train1_07 Luis quiere comprar un coche.
f1_train1_08 ¿Por qué quiere Luis mi coche nuevo?
f1_train1_09 Venden las sillas rojas de mi madre.
f1_train1_10 Mi madre no tiene las casas verdes.
f1_train1_11 Todavía quiero las sillas nuevas.
f1_train1_12 ¿Dónde está la mesa roja?
f1_train1_13 Mi hijo compra el libro.
f1_train1_14 ¿Quién vende dos sillas?
f1_train1_15 Los coches del hombre no son viejos.
f1_train1_16 ¿Dónde está el coche verde de la mujer?
f1_train1_17 También vendo los coches verdes.
f1_train1_18 Las sillas de Luis son verdes.
f1_train1_19 El hombre quiere vender las casas nuevas.
f1_train1_20 También vendo los coches.
f1_train1_21 ¿Por qué compra Pedro mi barco rojo?
f1_train1_22 Mi madre la tiene.
f1_train1_23 ¿Quién tiene tres coches rojos?
f1_train1_24 ¿Quién vende las casas rojas de María?
f1_train1_25 Las sillas del niño no son verdes.
f1_train1_26 Luis quiere comprar mi silla roja.
f1_train1_27 ¿Quién tiene las sillas nuevas?
f1_train1_28 El barco de mi madre no es viejo.
f1_train1_29 La niña no la vende.
f1_train2_00 Mi hijo todavía quiere mi barco nuevo.
f1_train2_01 Todavía queremos la mesa vieja.
f1_train2_02 ¿Quién tiene las sillas rojas de Ana?
f1_train2_03 María ya no tiene el barco.
f1_train2_04 La niña también compra una silla vieja.
f1_train2_05 Venden mis libros rojos.
f1_train2_06 No compran el libro de María.
f1_train2_07 Vendo los libros verdes.
f1_train2_08 Ana compra un libro grande.
f1_train2_09 Compro mi silla vieja.
f1_train2_10 Tienen mis mesas grandes.
f1_train2_11 ¿Quién tiene mi libro viejo?
f1_train2_12 ¿Por qué compra la niña tres casas rojas?
f1_train2_13 ¿Por qué compran el libro nuevo?
f1_train2_14 ¿Por qué quiere Ana mi mesa verde?
f1_train2_15 ¿Dónde están mis libros verdes?
f1_train2_16 Mi hijo quiere comprar los coches.
f1_train2_17 No tengo mis barcos verdes.
f1_train2_18 Tengo una casa grande.
f1_train2_19 ¿Dónde está la casa vieja del niño?
f1_train2_20 La mujer no quiere comprar mis sillas verdes.
f1_train2_21 El libro del hombre es verde.
f1_train2_22 Los coches son verdes.
f1_train2_23 Ya no compro dos barcos viejos.
f1_train2_24 La casa de Pedro es nueva.
f1_train2_25 Mi madre quiere vender mi silla grande.
f1_train2_26 ¿Dónde están los libros viejos del niño?
f1_train2_27 Tenemos las sillas de la mujer.
f1_train2_28 Queremos vender tres mesas grandes.
f1_train2_29 La niña no lo compra.
f1_train3_00 Mi hijo no los quiere comprar.
f1_train3_01 Quieren el coche rojo.
f1_train3_02 La niña quiere vender mi coche rojo.
f1_train3_03 Pedro no tiene dos barcos.
f1_train3_04 Todavía tenemos las casas verdes.
f1_train3_05 Quiero el barco nuevo.
f1_train3_06 ¿Dónde están las sillas de la mujer?
f1_train3_07 Las mesas de María son viejas.
f1_train3_08 La niña no los compra.
f1_train3_09 Ana no compra mi coche.
f1_train3_10 El coche del hombre es rojo.
f1_train3_11 ¿Quién compra mis mesas nuevas?
f1_train3_12 No tienen dos barcos nuevos.
f1_train3_13 Vendemos el coche rojo.
f1_train3_14 ¿Dónde está mi coche verde?
f1_train3_15 No compramos la mesa.
f1_train3_16 Mi hijo vende una silla grande.
f1_train3_17 ¿Quién tiene mis barcos verdes?
f1_train3_18 ¿Dónde está el barco viejo?
f1_train3_19 ¿Quién vende la mesa vieja de Luis?
f1_train3_20 Ana vende mi mesa grande.
f1_train3_21 Pedro vende mis sillas grandes.
f1_train3_22 No tenemos un libro grande.
f1_train3_23 El hombre no tiene las sillas verdes.
f1_train3_24 No vendemos mis mesas.
f1_train3_25 Pedro no tiene un libro verde.
f1_train3_26 ¿Dónde está la casa roja de Ana?
f1_train3_27 Luis compra la silla grande.
f1_train3_28 ¿Quién tiene dos sillas?
f1_train3_29 ¿Dónde están las mesas verdes de mi hijo?
f1_train4_00 No compro la mesa nueva.
f1_train4_01 La mesa de María es nueva.
f1_train4_02 Los barcos de la niña son viejos.
f1_train4_03 Todavía tengo la casa verde.
f1_train4_04 Pedro no quiere vender mi barco.
f1_train4_05 Ya no lo compramos.
f1_train4_06 No tienen mis barcos grandes.
f1_train4_07 La mesa de Ana es roja.
f1_train4_08 Las mesas del hombre no son viejas.
f1_train4_09 También tienen dos barcos.
f1_train4_10 ¿Dónde está el libro rojo?
f1_train4_11 No lo quiero vender.
f1_train4_12 No quieren mi silla vieja.
f1_train4_13 No quieren comprar mi casa grande.
f1_train4_14 No quiero comprar mi libro.
f1_train4_15 También compro el libro viejo de Luis.
f1_train4_16 Vendemos las sillas rojas.
f1_train4_17 El niño también quiere tres barcos.
f1_train4_18 Mis barcos son grandes.
f1_train4_19 Las casas de María son rojas.
f1_train4_20 ¿Dónde está el libro verde de Pedro?
f1_train4_21 También vendo el coche grande.
f1_train4_22 Queremos vender las sillas grandes de Pedro.
f1_train4_23 Mi madre tiene mis sillas.
f1_train4_24 La mesa de Ana no es grande.
f1_train4_25 No vendo la silla nueva.
f1_train4_26 ¿Dónde están los barcos grandes de Pedro?
f1_train4_27 Quieren vender mis libros.
f1_train4_28 La mujer tiene el coche de María.
f1_train4_29 Mi madre quiere comprar las sillas.
f1_train5_00 El coche de la niña no es rojo.
f1_train5_01 Mi madre no quiere la silla grande.
f1_train5_02 Vendemos los coches rojos.
f1_train5_03 La mujer también compra un coche.
f1_train5_04 Todavía queremos dos libros.
f1_train5_05 El niño no quiere los coches verdes.
f1_train5_06 El niño los quiere vender.
f1_train5_07 Luis todavía los compra.
f1_train5_08 ¿Por qué compramos el libro viejo?
f1_train5_09 La mesa de María es grande.
f1_train5_10 Mi madre no quiere una silla roja.
f1_train5_11 ¿Por qué vende el hombre mi libro?
f1_train5_12 ¿Por qué vende la mujer un barco nuevo?
f1_train5_13 ¿Dónde está mi silla?
f1_train5_14 ¿Por qué quiere Ana mis barcos?
f1_train5_15 No quieren vender los barcos verdes.
f1_train5_16 No compro mi barco viejo.
f1_train5_17 El libro es viejo.
f1_train5_18 ¿Quién compra la silla grande del hombre?
f1_train5_19 La niña los vende.
f1_train5_20 Luis no la vende.
f1_train5_21 Pedro vende las sillas nuevas del hombre.
f1_train5_22 ¿Dónde están las mesas de Ana?
f1_train5_23 La mujer compra mis mesas viejas.
f1_train5_24 El niño también quiere tres sillas verdes.
f1_train5_25 ¿Dónde está el coche verde de mi madre?
f1_train5_26 Quieren la silla verde.
f1_train5_27 Venden una casa vieja.
f1_train5_28 Ya no las tenemos.
f1_train5_29 Ana también quiere vender mis libros viejos.
f1_train6_00 El hombre vende mis mesas.
f1_train6_01 Mi hijo vende el barco rojo.
f1_train6_02 Ya no quieren mis barcos verdes.
f1_train6_03 No queremos vender el coche verde de Pedro.
f1_train6_04 ¿Dónde están las sillas grandes de mi madre?
f1_train6_05 ¿Dónde está mi barco verde?
f1_train6_06 El hombre tiene mi casa grande.
f1_train6_07 No compro mi silla grande.
f1_train6_08 ¿Dónde está el libro de Luis?
f1_train6_09 Los coches de mi madre no son grandes.
f1_train6_10 No tenemos una casa grande.
f1_train6_11 La silla de Pedro es nueva.
f1_train6_12 María tiene el barco.
f1_train6_13 La niña también compra mi silla nueva.
f1_train6_14 Las sillas de mi hijo son rojas.
f1_train6_15 No vendemos los coches grandes.
f1_train6_16 Pedro vende mi casa grande.
f1_train6_17 El niño no compra mi coche nuevo.
f1_train6_18 Queremos comprar la casa roja de Ana.
f1_train6_19 Mi hijo tiene el libro.
f1_train6_20 El barco de Luis es rojo.
f1_train6_21 Vendemos las mesas del hombre.
f1_train6_22 No vendemos la silla roja.
f1_train6_23 No quiero vender mis libros grandes.
f1_train6_24 La niña quiere comprar una silla.
f1_train6_25 Todavía vendemos mi mesa.
f1_train6_26 Mi hijo no quiere dos sillas nuevas.
f1_train6_27 Pedro no tiene una mesa nueva.
f1_train6_28 Mi hijo tiene mi coche.
f1_train6_29 ¿Quién compra tres libros viejos?
f2_train0_00 María no la vende.
f2_train0_01 No quieren comprar el libro grande.
f2_train0_02 Venden mis mesas nuevas.
f2_train0_03 Vendemos los libros viejos de la mujer.
f2_train0_04 ¿Dónde están las casas grandes de mi madre?
f2_train0_05 Ya no tenemos las mesas rojas.
f2_train0_06 La niña no tiene las mesas de María.
f2_train0_07 ¿Quién compra una casa?
f2_train0_08 María vende las casas.
f2_train0_09 Todavía compran mi silla vieja.
f2_train0_10 Ana quiere vender mis sillas grandes.
f2_train0_11 La niña ya no la tiene.
f2_train0_12 ¿Quién quiere comprar una casa nueva?
f2_train0_13 Las casas de Pedro no son grandes.
f2_train0_14 Ana todavía la tiene.
f2_train0_15 Luis también tiene dos casas verdes.
f2_train0_16 ¿Dónde está la mesa de María?
f2_train0_17 ¿Por qué compramos el libro rojo de Ana?
f2_train0_18 También vendemos la silla del hombre.
f2_train0_19 ¿Dónde están los coches de la mujer?
f2_train0_20 La mesa no es vieja.
f2_train0_21 Mi hijo todavía lo compra.
f2_train0_22 Mi madre vende el barco.
f2_train0_23 Ya no vendemos una silla vieja.
f2_train0_24 ¿Por qué venden mi silla?
f2_train0_25 ¿Dónde están las casas viejas de la mujer?
f2_train0_26 No lo quieren comprar.
f2_train0_27 Mi mesa no es verde.
f2_train0_28 ¿Dónde está el libro grande de Pedro?
f2_train0_29 ¿Por qué compro tres mesas grandes?
f2_train1_00 ¿Dónde está mi casa?
f2_train1_01 No venden mis coches nuevos.
f2_train1_02 Mi mesa no es roja.
f2_train1_03 El libro es grande.
f2_train1_04 ¿Quién quiere comprar el barco?
f2_train1_05 ¿Dónde está la silla verde?
f2_train1_06 Ya no vendo un libro rojo.
f2_train1_07 ¿Por qué queremos mi libro viejo?
f2_train1_08 Mi madre no quiere las mesas rojas.
f2_train1_09 La mujer no vende una casa.
f2_train1_10 Ana quiere vender una casa.
f2_train1_11 ¿Quién vende la silla verde?
f2_train1_12 Las sillas de la niña no son verdes.
f2_train1_13 Quieren comprar la mesa nueva de Luis.
f2_train1_14 ¿Por qué quiere la niña mis casas?
f2_train1_15 También quieren vender la mesa.
f2_train1_16 Mi hijo no los tiene.
f2_train1_17 Ana ya no tiene el libro del hombre.
f2_train1_18 También compran los coches rojos.
f2_train1_19 Ana ya no las tiene.
f2_train1_20 El niño las vende.
f2_train1_21 Mi madre compra los libros nuevos.
f2_train1_22 La casa de Pedro no es verde.
f2_train1_23 Compro mi silla verde.
f2_train1_24 Pedro compra dos libros viejos.
f2_train1_25 Las sillas no son nuevas.
f2_train1_26 Ana quiere comprar dos coches rojos.
f2_train1_27 Las casas del niño son grandes.
f2_train1_28 Los coches de mi madre no son viejos.
f2_train1_29 ¿Dónde está la silla roja de Luis?
f2_train2_00 ¿Por qué vendemos una mesa nueva?
f2_train2_01 No tengo mis casas nuevas.
f2_train2_02 Compramos el coche viejo.
f2_train2_03 El barco del niño no es rojo.
f2_train2_04 No queremos comprar mis mesas nuevas.
f2_train2_05 Vendo mi silla roja.
f2_train2_06 Las casas del niño son nuevas.
f2_train2_07 Compro los coches verdes de Luis.
f2_train2_08 La niña compra las casas de la mujer.
f2_train2_09 ¿Por qué quiere Pedro mi coche?
f2_train2_10 Luis quiere mis libros nuevos.
f2_train2_11 ¿Por qué vende mi madre un barco viejo?
f2_train2_12 Mis libros no son viejos.
f2_train2_13 También compramos la silla de la niña.
f2_train2_14 María no vende la mesa de la mujer.
f2_train2_15 ¿Quién vende mi coche rojo?
f2_train2_16 Los coches del niño son nuevos.
f2_train2_17 La casa es nueva.
f2_train2_18 Todavía vendo la casa verde de mi madre.
f2_train2_19 Las sillas de mi madre son rojas.
f2_train2_20 ¿Por qué vendo un coche viejo?
f2_train2_21 No tengo un barco.
f2_train2_22 Los barcos del hombre son nuevos.
f2_train2_23 Mi casa es roja.
f2_train2_24 Luis quiere las mesas rojas de Ana.
f2_train2_25 Las casas de Pedro son verdes.
f2_train2_26 La mujer quiere los coches verdes de María.
f2_train2_27 ¿Dónde está mi casa grande?
f2_train2_28 La niña también vende tres casas grandes.
f2_train2_29 Pedro no tiene los libros.
f2_train3_00 Mi silla es vieja.
f2_train3_01 Ya no compro mi barco.
f2_train3_02 El hombre no vende tres coches nuevos.
f2_train3_03 La niña tiene dos barcos.
f2_train3_04 Vendo el coche viejo de mi madre.
f2_train3_05 No tengo el barco grande de mi hijo.
f2_train3_06 Las sillas no son viejas.
f2_train3_07 Quiero vender una silla.
f2_train3_08 No compro dos libros nuevos.
f2_train3_09 No venden dos mesas nuevas.
f2_train3_10 La niña también tiene la mesa vieja.
f2_train3_11 Todavía tengo el libro verde del hombre.
f2_train3_12 Quieren los coches del niño.
f2_train3_13 No venden el coche grande de María.
f2_train3_14 ¿Dónde están las sillas viejas?
f2_train3_15 Quieren comprar mi libro.
f2_train3_16 También quiero el libro viejo del niño.
f2_train3_17 No quiero tres barcos verdes.
f2_train3_18 Tenemos la mesa roja del hombre.
f2_train3_19 El barco de mi madre no es rojo.
f2_train3_20 Ya no compran un barco nuevo.
f2_train3_21 Compramos mi barco grande.
f2_train3_22 No venden dos barcos viejos.
f2_train3_23 No compramos mis coches.
f2_train3_24 ¿Dónde están los barcos verdes de la mujer?
f2_train3_25 Las casas no son rojas.
f2_train3_26 ¿Por qué queremos una mesa vieja?
f2_train3_27 La mujer tiene tres barcos verdes.
f2_train3_28 ¿Quién compra la mesa grande de María?
f2_train3_29 Compran la mesa verde.
f2_train4_00 No vendo mi barco.
f2_train4_01 Los coches de la mujer no son verdes.
f2_train4_02 El hombre todavía las compra.
f2_train4_03 Mis mesas son grandes.
f2_train4_04 Mi casa es grande.
f2_train4_05 Los libros del niño son rojos.
f2_train4_06 Todavía los queremos vender.
f2_train4_07 ¿Quién vende la mesa?
f2_train4_08 María vende mi mesa.
f2_train4_09 Mi madre quiere una casa grande.
f2_train4_10 Todavía tenemos mis coches.
f2_train4_11 Todavía tengo la mesa de María.
f2_train4_12 La niña vende una silla.
f2_train4_13 La mujer no tiene una silla grande.
f2_train4_14 Todavía compramos la silla nueva de la mujer.
f2_train4_15 Pedro no vende la casa grande de Luis.
f2_train4_16 Los barcos de mi madre son verdes.
f2_train4_17 No quiero vender la casa.
f2_train4_18 Ya no vendo los coches viejos de Luis.
f2_train4_19 Compramos una mesa vieja.
f2_train4_20 Venden dos libros grandes.
f2_train4_21 Luis lo quiere vender.
f2_train4_22 No tenemos los coches.
f2_train4_23 El niño la compra.
f2_train4_24 Tengo la casa roja del niño.
f2_train4_25 ¿Dónde están las mesas verdes de la niña?
f2_train4_26 ¿Dónde están mis barcos grandes?
f2_train4_27 La niña no tiene tres barcos viejos.
f2_train4_28 La mujer todavía vende tres mesas grandes.
f2_train4_29 No vendo los libros rojos del hombre.
f2_train5_00 Las casas de mi hijo son viejas.
f2_train5_01 Mi silla no es verde.
f2_train5_02 No quieren comprar la silla del hombre.
f2_train5_03 Ana todavía tiene las casas del niño.
f2_train5_04 ¿Dónde está la mesa nueva de la mujer?
f2_train5_05 No compro tres casas grandes.
f2_train5_06 La mujer no vende un coche viejo.
f2_train5_07 Las sillas de María no son rojas.
f2_train5_08 Mis mesas no son grandes.
f2_train5_09 Todavía vendo las sillas nuevas.
f2_train5_10 Mi hijo no la quiere vender.
f2_train5_11 Quieren comprar una casa.
f2_train5_12 El niño quiere un barco.
f2_train5_13 Ana vende mis barcos.
f2_train5_14 Los libros son viejos.
f2_train5_15 Vendemos dos mesas rojas.
f2_train5_16 Tienen el libro verde de la niña.
f2_train5_17 Mi casa no es vieja.
f2_train5_18 Pedro todavía los compra.
f2_train5_19 ¿Dónde están los coches grandes?
f2_train5_20 Pedro no los vende.
f2_train5_21 ¿Dónde está la casa vieja de María?
f2_train5_22 Ana ya no quiere mis casas verdes.
f2_train5_23 No compran el barco.
f2_train5_24 Vendo dos barcos viejos.
f2_train5_25 Luis tiene mi silla nueva.
f2_train5_26 El niño vende la mesa verde.
f2_train5_27 ¿Dónde está la silla?
f2_train5_28 Compramos mis coches nuevos.
f2_train5_29 ¿Dónde están las sillas de mi madre?
f2_train6_00 ¿Quién tiene la silla verde de Pedro?
f2_train6_01 La niña vende el barco nuevo de Ana.
f2_train6_02 ¿Dónde están mis mesas nuevas?
f2_train6_03 Mis barcos son viejos.
f2_train6_04 Queremos el coche viejo de mi hijo.
f2_train6_05 Compran tres libros viejos.
f2_train6_06 ¿Por qué vendemos una casa grande?
f2_train6_07 Mi madre compra mis barcos rojos.
f2_train6_08 ¿Por qué compramos mi mesa nueva?
f2_train6_09 Mi madre no los quiere vender.
f2_train6_10 ¿Dónde está mi libro?
f2_train6_11 ¿Dónde están mis casas rojas?
f2_train6_12 ¿Dónde está la mesa grande?
f2_train6_13 Los barcos de Pedro no son viejos.
f2_train6_14 La mujer la vende.
f2_train6_15 Pedro quiere tres barcos.
f2_train6_16 No compran un barco.
f2_train6_17 Los libros del hombre no son rojos.
f2_train6_18 Queremos la casa de Pedro.
f2_train6_19 Quieren la mesa verde.
f2_train6_20 El hombre no vende el libro nuevo.
f2_train6_21 Ya no quiero comprar un libro.
f2_train6_22 Quiero comprar dos libros rojos.
f2_train6_23 Ya no compramos los coches nuevos.
f2_train6_24 Compramos dos barcos verdes.
f2_train6_25 Las casas de Pedro no son rojas.
f2_train6_26 Mi madre todavía los vende.
f2_train6_27 Pedro tiene el libro grande.
f2_train6_28 Mi madre no tiene dos mesas.
f2_train6_29 El barco de María es rojo.
f3_train0_00 Pedro tiene los libros.
f3_train0_01 ¿Por qué quiere Luis el coche del niño?
f3_train0_02 Venden mis sillas grandes.
f3_train0_03 ¿Dónde está el libro verde de María?
f3_train0_04 No compramos una casa.
f3_train0_05 ¿Dónde están mis sillas?
f3_train0_06 Tengo dos coches nuevos.
f3_train0_07 ¿Por qué compran una mesa nueva?
f3_train0_08 Las mesas no son grandes.
f3_train0_09 ¿Quién los quiere vender?
f3_train0_10 Mi hijo tiene tres mesas viejas.
f3_train0_11 Los coches son grandes.
f3_train0_12 También compran mis libros.
f3_train0_13 ¿Dónde están mis casas verdes?
f3_train0_14 Los barcos no son verdes.
f3_train0_15 La mujer todavía quiere mi coche.
f3_train0_16 Mi madre ya no las compra.
f3_train0_17 María no lo quiere vender.
f3_train0_18 ¿Quién tiene un coche nuevo?
f3_train0_19 Las mesas no son rojas.
f3_train0_20 Pedro la quiere comprar.
f3_train0_21 Los coches son nuevos.
f3_train0_22 ¿Quién quiere vender las sillas nuevas de María?
f3_train0_23 Luis compra la silla.
f3_train0_24 Las mesas de la niña no son verdes.
f3_train0_25 La mujer los quiere comprar.
f3_train0_26 Todavía compro las sillas rojas de la niña.
f3_train0_27 No compro el libro nuevo.
f3_train0_28 También vendo los barcos.
f3_train0_29 El niño todavía lo quiere vender.
f3_train1_00 Quieren comprar mi barco.
f3_train1_01 Mi madre quiere vender la mesa verde.
f3_train1_02 ¿Por qué compra Pedro la casa roja?
f3_train1_03 Venden la mesa de mi madre.
f3_train1_04 También vendemos las sillas.
f3_train1_05 ¿Por qué compran una mesa roja?
f3_train1_06 Mi mesa no es grande.
f3_train1_07 No compro un coche viejo.
f3_train1_08 Ya no venden una casa grande.
f3_train1_09 ¿Dónde están los barcos nuevos de la niña?
f3_train1_10 ¿Quién la quiere comprar?
f3_train1_11 ¿Quién quiere mis coches grandes?
f3_train1_12 Venden el coche viejo de Luis.
f3_train1_13 Los barcos de mi madre no son verdes.
f3_train1_14 La mujer también vende mis libros grandes.
f3_train1_15 La mujer compra la mesa.
f3_train1_16 Ya no compro la mesa verde del hombre.
f3_train1_17 Tienen una mesa grande.
f3_train1_18 ¿Por qué vende la niña la mesa grande?
f3_train1_19 Pedro vende el coche de mi madre.
f3_train1_20 Luis ya no quiere comprar el barco verde.
f3_train1_21 Pedro compra mi libro viejo.
f3_train1_22 El libro del niño es grande.
f3_train1_23 No quiero mi mesa verde.
f3_train1_24 No tienen la casa roja.
f3_train1_25 El hombre no tiene las mesas.
f3_train1_26 ¿Por qué compra Ana dos coches?
f3_train1_27 Luis también quiere comprar mis sillas viejas.
f3_train1_28 El niño todavía la quiere comprar.
f3_train1_29 La silla del hombre es roja.
f3_train2_00 ¿Por qué compra Luis mis casas grandes?
f3_train2_01 Compramos el coche nuevo.
f3_train2_02 Luis todavía la compra.
f3_train2_03 Los coches del niño no son viejos.
f3_train2_04 Tengo mis mesas nuevas.
f3_train2_05 La casa de Pedro es vieja.
f3_train2_06 ¿Por qué queremos mis libros?
f3_train2_07 También vendo mi coche.
f3_train2_08 No queremos las mesas.
f3_train2_09 ¿Por qué compra Pedro una mesa nueva?
f3_train2_10 María no tiene un libro grande.
f3_train2_11 Mi madre quiere vender los libros grandes.
f3_train2_12 La mujer compra la casa.
f3_train2_13 Los coches no son verdes.
f3_train2_14 ¿Dónde está la casa roja de la niña?
f3_train2_15 Todavía quieren comprar un coche verde.
f3_train2_16 Compran los barcos de la niña.
f3_train2_17 Ana no los quiere comprar.
f3_train2_18 ¿Por qué vendemos la mesa grande?
f3_train2_19 Quieren vender la mesa de la niña.
f3_train2_20 También compro la silla.
f3_train2_21 ¿Dónde está la mesa grande de mi hijo?
f3_train2_22 ¿Dónde están los barcos nuevos?
f3_train2_23 Compran mis sillas verdes.
f3_train2_24 ¿Quién quiere un libro nuevo?
f3_train2_25 Pedro no vende el barco rojo.
f3_train2_26 Las mesas de mi hijo no son verdes.
f3_train2_27 Compramos la casa verde de María.
f3_train2_28 La mujer todavía compra el coche.
f3_train2_29 ¿Por qué compra mi madre mi libro?
f3_train3_00 Mi hijo vende mis barcos nuevos.
f3_train3_01 La mujer vende las sillas del hombre.
f3_train3_02 Luis compra mis casas nuevas.
f3_train3_03 María no quiere los libros nuevos de María.
f3_train3_04 Ana vende mi coche.
f3_train3_05 Los barcos son nuevos.
f3_train3_06 La niña también compra los libros rojos.
f3_train3_07 La niña vende la mesa roja.
f3_train3_08 ¿Por qué queremos dos libros verdes?
f3_train3_09 El niño también compra las casas de María.
f3_train3_10 ¿Dónde están los barcos rojos?
f3_train3_11 ¿Por qué vende mi hijo una mesa roja?
f3_train3_12 La niña vende un barco nuevo.
f3_train3_13 Tienen los barcos verdes de mi madre.
f3_train3_14 Tienen la casa nueva del niño.
f3_train3_15 La mujer no vende la mesa grande.
f3_train3_16 María también compra el coche viejo.
f3_train3_17 Queremos comprar los libros viejos.
f3_train3_18 ¿Quién tiene la casa vieja?
f3_train3_19 Las sillas de María son viejas.
f3_train3_20 No compramos el coche viejo.
f3_train3_21 Compran los barcos nuevos.
f3_train3_22 Ya no la tenemos.
f3_train3_23 ¿Quién quiere las sillas?
f3_train3_24 María no quiere los coches de María.
f3_train3_25 No vendemos la mesa de Ana.
f3_train3_26 El coche es verde.
f3_train3_27 ¿Por qué compra mi madre las sillas nuevas?
f3_train3_28 No tenemos una silla vieja.
f3_train3_29 ¿Dónde está la casa grande de María?
f3_train4_00 También tengo el barco viejo.
f3_train4_01 El hombre todavía quiere mis sillas rojas.
f3_train4_02 El barco de mi madre es verde.
f3_train4_03 ¿Quién quiere las mesas rojas del niño?
f3_train4_04 ¿Por qué quiero tres coches?
f3_train4_05 Quieren el coche verde de mi hijo.
f3_train4_06 El coche del niño es nuevo.
f3_train4_07 Pedro todavía compra los coches viejos.
f3_train4_08 La niña tiene el coche viejo de María.
f3_train4_09 Luis no quiere un libro grande.
f3_train4_10 María no vende los coches nuevos de Pedro.
f3_train4_11 El niño no lo quiere vender.
f3_train4_12 ¿Por qué compra Luis una mesa?
f3_train4_13 Venden tres libros verdes.
f3_train4_14 Pedro no compra la casa vieja.
f3_train4_15 No compramos la mesa vieja.
f3_train4_16 Ya no vendemos una casa vieja.
f3_train4_17 También tengo tres mesas grandes.
f3_train4_18 El hombre ya no tiene el libro verde.
f3_train4_19 Tenemos las casas rojas.
f3_train4_20 ¿Por qué quiere Ana mis coches rojos?
f3_train4_21 La mujer todavía vende mi silla roja.
f3_train4_22 Compramos mi libro rojo.
f3_train4_23 Quiero vender mi casa verde.
f3_train4_24 ¿Por qué quiero la casa roja?
f3_train4_25 ¿Dónde está la casa de mi madre?
f3_train4_26 No las quiero comprar.
f3_train4_27 Tenemos la casa vieja.
f3_train4_28 María no compra tres libros.
f3_train4_29 No queremos vender la silla vieja.
f3_train5_00 El barco es viejo.
f3_train5_01 El niño tiene los coches verdes.
f3_train5_02 Pedro compra el barco viejo.
f3_train5_03 Ana tiene los libros viejos de la mujer.
f3_train5_04 La niña vende una mesa.
f3_train5_05 Todavía compro mis mesas.
f3_train5_06 María no vende dos libros.
f3_train5_07 El niño también compra mis mesas.
f3_train5_08 El niño vende la silla nueva.
f3_train5_09 María no compra las sillas viejas de Luis.
f3_train5_10 María no los compra.
f3_train5_11 ¿Por qué compran mi mesa grande?
f3_train5_12 ¿Dónde están las sillas?
f3_train5_13 ¿Quién vende las sillas de Pedro?
f3_train5_14 Ya no compran tres casas verdes.
f3_train5_15 Pedro quiere vender un coche.
f3_train5_16 Mi madre todavía vende tres mesas verdes.
f3_train5_17 Ana compra el barco verde.
f3_train5_18 Ana no tiene los barcos.
f3_train5_19 No venden el barco.
f3_train5_20 El barco de mi madre es nuevo.
f3_train5_21 Los barcos son rojos.
f3_train5_22 Mi madre vende mis mesas nuevas.
f3_train5_23 El niño compra mi silla nueva.
f3_train5_24 La niña quiere comprar el coche verde.
f3_train5_25 Venden los coches verdes de Pedro.
f3_train5_26 Pedro también tiene mis coches.
f3_train5_27 Mi madre todavía vende una mesa.
f3_train5_28 Mi barco es viejo.
f3_train5_29 Ya no vendemos mis libros viejos.
f3_train6_00 ¿Por qué compran mi coche nuevo?
f3_train6_01 Quieren vender una mesa nueva.
f3_train6_02 La mujer compra dos sillas.
f3_train6_03 Quieren mis coches nuevos.
f3_train6_04 Compro los coches rojos de María.
f3_train6_05 Los libros de la niña son viejos.
f3_train6_06 No tienen mis libros grandes.
f3_train6_07 Mi madre tiene los libros grandes.
f3_train6_08 ¿Dónde está mi mesa?
f3_train6_09 ¿Dónde están las mesas de mi madre?
f3_train6_10 La mujer todavía las vende.
f3_train6_11 La casa es grande.
f3_train6_12 La mesa de la niña no es verde.
f3_train6_13 También compran una mesa grande.
f3_train6_14 La niña ya no vende un barco.
f3_train6_15 ¿Quién compra mi coche grande?
f3_train6_16 Pedro compra el libro grande de mi hijo.
f3_train6_17 El niño no compra la silla nueva.
f3_train6_18 Mi hijo ya no quiere comprar la casa.
f3_train6_19 Tenemos los libros viejos de la niña.
f3_train6_20 El hombre no vende tres coches.
f3_train6_21 La niña no vende las mesas grandes.
f3_train6_22 Compramos las sillas de mi hijo.
f3_train6_23 María ya no los vende.
f3_train6_24 ¿Por qué vendo mi coche?
f3_train6_25 Tenemos mi barco rojo.
f3_train6_26 Todavía quieren mis sillas.
f3_train6_27 La mujer compra mi casa grande.
f3_train6_28 Mi madre los quiere comprar.
f3_train6_29 ¿Quién vende mi casa grande?
f4_train0_00 No venden una silla nueva.
f4_train0_01 El coche del niño es verde.
f4_train0_02 Ya no los vendo.
f4_train0_03 Compramos mi silla nueva.
f4_train0_04 ¿Por qué quiere Ana un barco viejo?
f4_train0_05 Las casas del hombre son verdes.
f4_train0_06 Mi silla no es grande.
f4_train0_07 Vendemos los barcos de Pedro.
f4_train0_08 Luis ya no quiere mi libro viejo.
f4_train0_09 ¿Dónde están las sillas grandes de Luis?
f4_train0_10 Mi libro no es rojo.
f4_train0_11 El hombre compra el libro grande.
f4_train0_12 ¿Quién quiere vender un barco rojo?
f4_train0_13 Tengo mis libros viejos.
f4_train0_14 Quieren las sillas de Ana.
f4_train0_15 Mi madre las compra.
f4_train0_16 La niña quiere vender un libro rojo.
f4_train0_17 La mujer ya no compra mis coches rojos.
f4_train0_18 También quieren vender la mesa verde del hombre.
f4_train0_19 Ya no lo compro.
f4_train0_20 También compran las casas viejas de Pedro.
f4_train0_21 ¿Quién compra la silla nueva?
f4_train0_22 ¿Por qué compra María un coche?
f4_train0_23 Los coches de María no son grandes.
f4_train0_24 No compran un coche verde.
f4_train0_25 Todavía vendo una casa.
f4_train0_26 Todavía tenemos tres casas nuevas.
f4_train0_27 Luis los quiere comprar.
f4_train0_28 María todavía quiere vender una silla.
f4_train0_29 No tienen mis sillas nuevas.
f4_train1_00 Luis no los tiene.
f4_train1_01 No tengo la casa vieja de mi hijo.
f4_train1_02 ¿Quién vende el barco de la mujer?
f4_train1_03 Mi barco no es verde.
f4_train1_04 Todavía compran las sillas.
f4_train1_05 No compran mi barco.
f4_train1_06 Las casas de mi hijo son nuevas.
f4_train1_07 Todavía tengo el coche grande de Luis.
f4_train1_08 ¿Por qué compramos mi silla verde?
f4_train1_09 ¿Dónde están los libros grandes del hombre?
f4_train1_10 ¿Por qué venden el barco nuevo?
f4_train1_11 La niña la vende.
f4_train1_12 ¿Por qué quiere la niña un libro viejo?
f4_train1_13 El niño tiene la silla.
f4_train1_14 María quiere dos mesas.
f4_train1_15 ¿Quién quiere mi mesa nueva?
f4_train1_16 Vendemos los libros viejos.
f4_train1_17 La mujer también las compra.
f4_train1_18 Quieren mis coches rojos.
f4_train1_19 Ya no vendemos las sillas grandes del hombre.
f4_train1_20 Las casas son nuevas.
f4_train1_21 El niño también tiene los libros rojos.
f4_train1_22 Quieren comprar una mesa verde.
f4_train1_23 Compramos mis libros nuevos.
f4_train1_24 ¿Por qué quiere la mujer el coche viejo?
f4_train1_25 No queremos las sillas viejas.
f4_train1_26 Queremos vender la mesa nueva.
f4_train1_27 La niña compra las sillas nuevas.
f4_train1_28 Tenemos la casa roja del hombre.
f4_train1_29 El niño compra mis sillas rojas.
f4_train2_00 También tengo los libros grandes.
f4_train2_01 ¿Por qué vendemos un coche verde?
f4_train2_02 La mesa de mi hijo es nueva.
f4_train2_03 Venden mi libro nuevo.
f4_train2_04 ¿Dónde están los coches verdes?
f4_train2_05 No compro mi coche verde.
f4_train2_06 Quiero comprar el barco nuevo.
f4_train2_07 Compran mi mesa roja.
f4_train2_08 Todavía quiero comprar una mesa roja.
f4_train2_09 El barco de la mujer no es nuevo.
f4_train2_10 Ana no vende mi mesa.
f4_train2_11 Mi hijo no quiere comprar dos libros rojos.
f4_train2_12 ¿Dónde está mi mesa nueva?
f4_train2_13 Mi hijo no tiene mi libro verde.
f4_train2_14 Todavía tienen la silla grande.
f4_train2_15 Mi hijo todavía quiere los barcos rojos.
f4_train2_16 ¿Quién tiene las casas viejas?
f4_train2_17 ¿Dónde están los libros grandes de mi hijo?
f4_train2_18 Luis no compra un barco nuevo.
f4_train2_19 La silla de la niña no es verde.
f4_train2_20 La mujer vende mis barcos grandes.
f4_train2_21 Los barcos del hombre no son verdes.
f4_train2_22 ¿Dónde está mi silla vieja?
f4_train2_23 Compro el libro verde.
f4_train2_24 Luis todavía quiere vender mi barco verde.
f4_train2_25 Vendemos dos mesas verdes.
f4_train2_26 Compran las sillas grandes.
f4_train2_27 La niña quiere una silla grande.
f4_train2_28 ¿Por qué vende Luis tres casas?
f4_train2_29 Las casas de Luis no son viejas.
f4_train3_00 ¿Por qué quiero los libros grandes de Luis?
f4_train3_01 El hombre también compra el libro rojo.
f4_train3_02 Ya no tienen el barco.
f4_train3_03 No quieren mis sillas rojas.
f4_train3_04 ¿Dónde está la mesa vieja?
f4_train3_05 No tengo las casas verdes.
f4_train3_06 ¿Dónde está la silla vieja de la niña?
f4_train3_07 ¿Por qué queremos el barco nuevo de María?
f4_train3_08 No tengo el libro grande.
f4_train3_09 ¿Dónde están mis libros nuevos?
f4_train3_10 Los coches del hombre son rojos.
f4_train3_11 Pedro compra un coche grande.
f4_train3_12 Ana no tiene mis sillas.
f4_train3_13 El niño compra los libros grandes.
f4_train3_14 Vendemos la casa roja.
f4_train3_15 ¿Dónde están las casas nuevas de la niña?
f4_train3_16 ¿Dónde está la casa roja?
f4_train3_17 ¿Quién quiere tres libros viejos?
f4_train3_18 El hombre no lo tiene.
f4_train3_19 Mi madre todavía vende las mesas rojas.
f4_train3_20 ¿Quién tiene mi coche verde?
f4_train3_21 La mujer vende la mesa verde del hombre.
f4_train3_22 Mis coches no son rojos.
f4_train3_23 No quiero un coche nuevo.
f4_train3_24 ¿Quién tiene las mesas nuevas?
f4_train3_25 No tenemos tres sillas viejas.
f4_train3_26 Luis vende mi mesa nueva.
f4_train3_27 Todavía compro tres coches grandes.
f4_train3_28 La niña todavía la compra.
f4_train3_29 El hombre no quiere los barcos verdes.
f4_train4_00 Todavía compran las sillas nuevas.
f4_train4_01 ¿Quién tiene mis casas?
f4_train4_02 La silla es nueva.
f4_train4_03 También quiero comprar dos casas.
f4_train4_04 Las sillas de mi madre no son rojas.
f4_train4_05 La niña todavía las quiere vender.
f4_train4_06 Mi hijo no tiene la mesa verde.
f4_train4_07 Las casas de Ana son nuevas.
f4_train4_08 ¿Dónde está la silla de Pedro?
f4_train4_09 Las sillas del niño son nuevas.
f4_train4_10 ¿Por qué queremos mis coches verdes?
f4_train4_11 Luis no los quiere vender.
f4_train4_12 Quieren vender la casa grande de María.
f4_train4_13 Venden el libro grande de Luis.
f4_train4_14 ¿Quién tiene los libros viejos?
f4_train4_15 El hombre no vende las sillas verdes.
f4_train4_16 El niño todavía las tiene.
f4_train4_17 La silla del hombre es nueva.
f4_train4_18 Quiero los barcos nuevos del hombre.
f4_train4_19 Mi hijo compra el barco.
f4_train4_20 Mi coche es verde.
f4_train4_21 Ya no compramos los coches grandes de Luis.
f4_train4_22 Luis quiere comprar las casas rojas del niño.
f4_train4_23 No compramos una casa grande.
f4_train4_24 Luis tiene las mesas de Pedro.
f4_train4_25 Todavía vendemos las casas nuevas de mi hijo.
f4_train4_26 No quieren vender un libro.
f4_train4_27 ¿Quién quiere vender mis casas rojas?
f4_train4_28 Mi silla es nueva.
f4_train4_29 Ana compra el libro viejo de Ana.
f4_train5_00 La silla de la mujer es nueva.
f4_train5_01 También quiero comprar los barcos de la mujer.
f4_train5_02 Mis sillas son rojas.
f4_train5_03 La niña la quiere vender.
f4_train5_04 ¿Quién tiene las sillas nuevas de la mujer?
f4_train5_05 Los barcos de Ana son viejos.
f4_train5_06 Venden los coches del niño.
f4_train5_07 Pedro ya no tiene la mesa verde.
f4_train5_08 No tienen mi casa grande.
f4_train5_09 Ya no tienen las casas rojas de María.
f4_train5_10 El libro de mi madre no es rojo.
f4_train5_11 Quiero la silla nueva.
f4_train5_12 Ya no tienen los libros de mi madre.
f4_train5_13 Las mesas de mi hijo son viejas.
f4_train5_14 La mujer vende una mesa roja.
f4_train5_15 Quieren vender una casa verde.
f4_train5_16 Tenemos los coches de María.
f4_train5_17 Mi madre no compra el libro verde.
f4_train5_18 El hombre tiene mis casas verdes.
f4_train5_19 Ya no compro las casas verdes.
f4_train5_20 Mi madre no quiere mi barco.
f4_train5_21 Quiero comprar una mesa grande.
f4_train5_22 No vendo la casa.
f4_train5_23 ¿Dónde están los barcos rojos de mi madre?
f4_train5_24 Mi madre tiene las sillas nuevas.
f4_train5_25 ¿Por qué vende el hombre mis sillas nuevas?
f4_train5_26 Ana lo quiere comprar.
f4_train5_27 Pedro no vende el libro viejo.
f4_train5_28 Mi mesa es nueva.
f4_train5_29 Ana quiere comprar las casas de María.
f4_train6_00 ¿Por qué vende el niño la mesa grande?
f4_train6_01 La niña quiere vender dos sillas grandes.
f4_train6_02 ¿Por qué compra la mujer los barcos nuevos?
f4_train6_03 ¿Por qué compro un libro rojo?
f4_train6_04 Luis compra las sillas verdes de mi madre.
f4_train6_05 No compro mi barco grande.
f4_train6_06 La niña también vende las mesas.
f4_train6_07 El barco de María es verde.
f4_train6_08 Los coches del niño son viejos.
f4_train6_09 La mesa de María no es roja.
f4_train6_10 Luis no compra mi barco rojo.
f4_train6_11 Los coches son rojos.
f4_train6_12 El hombre todavía las vende.
f4_train6_13 Compran el barco nuevo.
f4_train6_14 La mujer también quiere mis casas grandes.
f4_train6_15 Luis quiere comprar las mesas grandes.
f4_train6_16 La mesa es roja.
f4_train6_17 María compra un barco nuevo.
f4_train6_18 ¿Por qué vendemos mi coche?
f4_train6_19 ¿Quién compra los libros viejos?
f4_train6_20 Quiero dos coches rojos.
f4_train6_21 No compro el coche viejo de Pedro.
f4_train6_22 Ya no quiero una mesa nueva.
f4_train6_23 Ana no quiere mis sillas rojas.
f4_train6_24 La casa de la niña es nueva.
f4_train6_25 Quiero dos barcos grandes.
f4_train6_26 No vendemos una silla vieja.
f4_train6_27 María ya no quiere comprar dos libros viejos.
f4_train6_28 ¿Por qué quiere Ana tres barcos viejos?
f4_train6_29 El niño compra mis libros grandes.
m1_train0_00 ¿Quién quiere vender mi casa nueva?
m1_train0_01 ¿Quién tiene la casa nueva de Luis?
m1_train0_02 Luis ya no tiene tres barcos.
m1_train0_03 Compro una casa verde.
m1_train0_04 El barco de mi madre no es grande.
m1_train0_05 Mi libro no es grande.
m1_train0_06 Tienen mi mesa grande.
m1_train0_07 Ana ya no tiene mi silla roja.
m1_train0_08 ¿Dónde están las casas verdes del hombre?
m1_train0_09 No tienen el libro grande.
m1_train0_10 Tienen dos mesas verdes.
m1_train0_11 La niña tiene el libro grande de Pedro.
m1_train0_12 La mujer todavía vende el libro grande.
m1_train0_13 La niña no quiere las sillas.
m1_train0_14 Quieren comprar la mesa roja.
m1_train0_15 ¿Por qué vende mi madre mi libro nuevo?
m1_train0_16 Ya no la tienen.
m1_train0_17 Vendemos un barco verde.
m1_train0_18 Mis barcos son rojos.
m1_train0_19 El hombre quiere la casa de la mujer.
m1_train0_20 ¿Quién vende la silla verde de la mujer?
m1_train0_21 Los coches del hombre son verdes.
m1_train0_22 Venden mi mesa nueva.
m1_train0_23 No tengo mi mesa roja.
m1_train0_24 Mi coche es grande.
m1_train0_25 La silla de mi madre no es grande.
m1_train0_26 Mi coche no es grande.
m1_train0_27 No vendemos los barcos verdes de Luis.
m1_train0_28 Mi mesa no es nueva.
m1_train0_29 ¿Por qué compra María una casa?
m1_train1_00 Ana no tiene mi mesa nueva.
m1_train1_01 ¿Por qué vendemos la mesa de la mujer?
m1_train1_02 El niño ya no quiere dos coches verdes.
m1_train1_03 Mi barco es rojo.
m1_train1_04 ¿Quién vende mi barco viejo?
m1_train1_05 El hombre tiene el libro viejo de Ana.
m1_train1_06 La niña no tiene tres sillas viejas.
m1_train1_07 ¿Por qué quieren dos coches viejos?
m1_train1_08 Pedro compra un coche.
m1_train1_09 ¿Por qué vende el hombre mi barco nuevo?
m1_train1_10 Vendemos una casa grande.
m1_train1_11 Ya no quieren la silla grande de Pedro.
m1_train1_12 Pedro también quiere vender mis barcos grandes.
m1_train1_13 Las sillas de la niña no son nuevas.
m1_train1_14 María compra mi casa grande.
m1_train1_15 Queremos dos mesas grandes.
m1_train1_16 María no quiere comprar el coche.
m1_train1_17 Luis quiere vender mi silla.
m1_train1_18 Quieren vender una casa roja.
m1_train1_19 Mi hijo también lo vende.
m1_train1_20 Las sillas de mi madre son nuevas.
m1_train1_21 Ana todavía los tiene.
m1_train1_22 Ya no tienen mi casa grande.
m1_train1_23 Tienen una silla roja.
m1_train1_24 ¿Dónde están los libros grandes?
m1_train1_25 El barco del niño es viejo.
m1_train1_26 Venden los barcos grandes.
m1_train1_27 Queremos mis mesas grandes.
m1_train1_28 Luis no quiere comprar las sillas de Pedro.
m1_train1_29 Ana vende los libros.
m1_train2_00 ¿Dónde está mi silla grande?
m1_train2_01 Pedro vende mis mesas.
m1_train2_02 Vendo mis sillas rojas.
m1_train2_03 Quieren comprar mi coche nuevo.
m1_train2_04 Pedro ya no vende mi mesa verde.
m1_train2_05 ¿Por qué vendo un libro?
m1_train2_06 Pedro ya no tiene mi casa.
m1_train2_07 Pedro compra tres coches grandes.
m1_train2_08 Luis no vende mis casas.
m1_train2_09 Mi hijo quiere el coche nuevo.
m1_train2_10 No vendo mis barcos grandes.
m1_train2_11 También tenemos los barcos viejos.
m1_train2_12 ¿Dónde está mi libro verde?
m1_train2_13 ¿Por qué vende el niño mis libros viejos?
m1_train2_14 Mi madre compra el libro.
m1_train2_15 María no tiene tres libros nuevos.
m1_train2_16 ¿Quién tiene un barco viejo?
m1_train2_17 No compro la mesa.
m1_train2_18 No quieren los barcos grandes.
m1_train2_19 ¿Dónde están las mesas del hombre?
m1_train2_20 Mis coches no son viejos.
m1_train2_21 ¿Por qué compra mi madre la mesa nueva?
m1_train2_22 ¿Por qué quiere mi madre tres mesas grandes?
m1_train2_23 Todavía quiero vender dos casas.
m1_train2_24 No venden mi libro viejo.
m1_train2_25 Pedro también compra dos casas viejas.
m1_train2_26 Ya no tienen tres sillas nuevas.
m1_train2_27 Compro los libros nuevos del niño.
m1_train2_28 Los barcos de la mujer no son viejos.
m1_train2_29 ¿Por qué compran las sillas grandes?
m1_train3_00 Luis vende la mesa nueva de mi madre.
m1_train3_01 ¿Por qué vende Ana dos coches viejos?
m1_train3_02 Venden mis mesas rojas.
m1_train3_03 Las mesas no son verdes.
m1_train3_04 El hombre vende mis sillas verdes.
m1_train3_05 Todavía compramos dos barcos verdes.
m1_train3_06 Mi barco no es viejo.
m1_train3_07 Las casas de Pedro no son nuevas.
m1_train3_08 ¿Por qué compro la mesa vieja?
m1_train3_09 El coche es rojo.
m1_train3_10 Mi casa es vieja.
m1_train3_11 No venden la silla vieja.
m1_train3_12 Ana también vende el barco rojo del hombre.
m1_train3_13 Vendo las casas rojas.
m1_train3_14 ¿Por qué quieren una mesa grande?
m1_train3_15 No compro mi coche grande.
m1_train3_16 Quiero vender mi libro viejo.
m1_train3_17 Vendo mis mesas viejas.
m1_train3_18 Los barcos son grandes.
m1_train3_19 Queremos tres libros viejos.
m1_train3_20 ¿Por qué vendemos mi coche rojo?
m1_train3_21 La mujer tiene la mesa roja de Pedro.
m1_train3_22 Tienen dos libros grandes.
m1_train3_23 No las quieren comprar.
m1_train3_24 Tienen las sillas viejas de la niña.
m1_train3_25 Compramos el libro verde.
m1_train3_26 El niño lo vende.
m1_train3_27 No tengo las casas nuevas.
m1_train3_28 Quieren comprar mis libros.
m1_train3_29 María tiene mi mesa vieja.
m1_train4_00 Tengo tres coches viejos.
m1_train4_01 El libro no es grande.
m1_train4_02 La niña la compra.
m1_train4_03 Venden las mesas grandes de mi hijo.
m1_train4_04 No compramos mis coches rojos.
m1_train4_05 La niña vende un barco grande.
m1_train4_06 Pedro no compra la mesa.
m1_train4_07 No vendo los barcos.
m1_train4_08 La niña no compra el libro.
m1_train4_09 Pedro vende un coche.
m1_train4_10 Mi madre no quiere vender una silla.
m1_train4_11 Mi hijo no lo tiene.
m1_train4_12 Pedro compra tres coches rojos.
m1_train4_13 La casa de mi hijo es verde.
m1_train4_14 ¿Por qué compra Pedro los libros grandes?
m1_train4_15 El hombre no vende dos coches.
m1_train4_16 ¿Por qué compramos mi casa verde?
m1_train4_17 El niño no quiere mis mesas.
m1_train4_18 La niña vende el barco.
m1_train4_19 Ana todavía quiere el libro nuevo.
m1_train4_20 Venden la mesa verde.
m1_train4_21 ¿Quién compra una mesa roja?
m1_train4_22 Ya no compro mi coche.
m1_train4_23 ¿Por qué compra mi hijo dos sillas?
m1_train4_24 Luis no quiere dos sillas nuevas.
m1_train4_25 El niño no vende la silla verde.
m1_train4_26 La casa es vieja.
m1_train4_27 ¿Dónde está la casa vieja?
m1_train4_28 No compro dos libros verdes.
m1_train4_29 También vendemos mis coches verdes.
m1_train5_00 La silla del hombre no es vieja.
m1_train5_01 Ya no compramos un libro viejo.
m1_train5_02 También venden mi coche.
m1_train5_03 No compran el libro rojo.
m1_train5_04 ¿Por qué quiere el niño mi coche?
m1_train5_05 Mi madre también la quiere vender.
m1_train5_06 Tienen mi barco verde.
m1_train5_07 Mi coche es nuevo.
m1_train5_08 Todavía quiero los libros nuevos.
m1_train5_09 La casa de Luis es vieja.
m1_train5_10 Las mesas de la niña no son rojas.
m1_train5_11 El hombre no vende mi silla verde.
m1_train5_12 Los libros son nuevos.
m1_train5_13 Mi libro no es nuevo.
m1_train5_14 Todavía venden el libro.
m1_train5_15 Vendemos el coche verde.
m1_train5_16 Compro tres sillas rojas.
m1_train5_17 Vendemos mis coches verdes.
m1_train5_18 ¿Dónde están los libros rojos?
m1_train5_19 Pedro todavía quiere vender mi barco verde.
m1_train5_20 María no quiere vender la casa.
m1_train5_21 El libro de Luis es nuevo.
m1_train5_22 ¿Por qué compramos los coches?
m1_train5_23 La niña quiere vender la mesa grande.
m1_train5_24 La silla del hombre no es roja.
m1_train5_25 El barco de la niña es verde.
m1_train5_26 Pedro vende el barco verde de mi hijo.
m1_train5_27 Luis también la tiene.
m1_train5_28 María también quiere vender mi barco verde.
m1_train5_29 ¿Quién compra dos sillas grandes?
m1_train6_00 Todavía compro una silla roja.
m1_train6_01 La niña compra mi coche verde.
m1_train6_02 ¿Por qué venden un barco?
m1_train6_03 Todavía tienen tres mesas.
m1_train6_04 ¿Quién vende los coches viejos?
m1_train6_05 No las queremos vender.
m1_train6_06 ¿Quién quiere mi mesa vieja?
m1_train6_07 No vendo mi coche rojo.
m1_train6_08 ¿Quién vende los barcos verdes de María?
m1_train6_09 Mis mesas son nuevas.
m1_train6_10 ¿Por qué vendo las sillas de la mujer?
m1_train6_11 La niña tiene tres barcos verdes.
m1_train6_12 También compran los barcos verdes.
m1_train6_13 ¿Dónde están las casas nuevas de mi hijo?
m1_train6_14 El hombre compra mi libro nuevo.
m1_train6_15 ¿Dónde está el barco verde de Pedro?
m1_train6_16 Ana no compra las mesas.
m1_train6_17 Tienen las sillas rojas.
m1_train6_18 Mi madre vende el coche.
m1_train6_19 Mi hijo la vende.
m1_train6_20 Tienen el barco de mi hijo.
m1_train6_21 Queremos mi coche viejo.
m1_train6_22 También tienen mis casas verdes.
m1_train6_23 No vendemos un coche grande.
m1_train6_24 Tenemos mis barcos grandes.
m1_train6_25 ¿Quién compra la mesa?
m1_train6_26 Todavía compran el libro rojo de Pedro.
m1_train6_27 No vendemos la silla vieja de María.
m1_train6_28 No tienen el barco verde de mi hijo.
m1_train6_29 Ana compra el libro nuevo.
m2_train0_00 Luis quiere comprar un coche nuevo.
m2_train0_01 Los barcos del niño no son rojos.
m2_train0_02 ¿Dónde está la silla grande de Pedro?
m2_train0_03 No tengo los libros viejos del hombre.
m2_train0_04 María también quiere las mesas verdes.
m2_train0_05 El coche de María no es verde.
m2_train0_06 La niña también las tiene.
m2_train0_07 Los libros no son viejos.
m2_train0_08 ¿Quién compra mi libro?
m2_train0_09 ¿Por qué compramos los barcos rojos del niño?
m2_train0_10 El hombre ya no compra tres barcos viejos.
m2_train0_11 El hombre lo compra.
m2_train0_12 Mi madre ya no compra mi coche verde.
m2_train0_13 ¿Por qué queremos el libro verde de Ana?
m2_train0_14 Ana ya no compra mis barcos.
m2_train0_15 Los coches de Ana no son rojos.
m2_train0_16 El barco del hombre es rojo.
m2_train0_17 Compro mi barco nuevo.
m2_train0_18 ¿Dónde está la casa vieja de Pedro?
m2_train0_19 Mi hijo todavía vende un coche nuevo.
m2_train0_20 Pedro ya no los tiene.
m2_train0_21 El hombre quiere los barcos verdes de María.
m2_train0_22 Todavía quiero comprar mi mesa vieja.
m2_train0_23 Las mesas de Pedro son nuevas.
m2_train0_24 El hombre ya no las quiere vender.
m2_train0_25 La niña vende dos sillas grandes.
m2_train0_26 También quiero los barcos verdes de la mujer.
m2_train0_27 No quiero la mesa vieja.
m2_train0_28 El hombre vende la mesa roja de Ana.
m2_train0_29 La niña quiere una silla vieja.
m2_train1_00 Ana no vende el coche de la niña.
m2_train1_01 Luis quiere la silla nueva del niño.
m2_train1_02 ¿Dónde están mis barcos rojos?
m2_train1_03 Pedro quiere el barco rojo.
m2_train1_04 No quiero vender dos casas.
m2_train1_05 Mi libro es grande.
m2_train1_06 Los libros no son grandes.
m2_train1_07 Luis no compra la silla roja.
m2_train1_08 Ana tiene la mesa nueva.
m2_train1_09 La niña no vende mis casas.
m2_train1_10 La mujer la compra.
m2_train1_11 ¿Dónde está el barco verde de mi madre?
m2_train1_12 ¿Dónde está mi coche viejo?
m2_train1_13 ¿Dónde está el coche del niño?
m2_train1_14 Ya no queremos mi casa vieja.
m2_train1_15 Ana ya no compra dos coches nuevos.
m2_train1_16 No vendemos mi mesa grande.
m2_train1_17 Luis quiere vender los libros grandes de Pedro.
m2_train1_18 Venden el libro verde.
m2_train1_19 ¿Quién vende una casa grande?
m2_train1_20 Ana tiene dos sillas.
m2_train1_21 ¿Dónde están los coches de mi madre?
m2_train1_22 Mi madre vende dos casas.
m2_train1_23 María todavía tiene los coches.
m2_train1_24 Todavía tienen mis coches.
m2_train1_25 El coche de la niña es nuevo.
m2_train1_26 No compramos la silla.
m2_train1_27 El niño también tiene tres libros viejos.
m2_train1_28 Pedro ya no vende la silla roja.
m2_train1_29 Vendemos las sillas viejas de la mujer.
m2_train2_00 Pedro tiene mis barcos.
m2_train2_01 ¿Quién quiere la casa vieja de mi hijo?
m2_train2_02 La mesa de mi hijo no es nueva.
m2_train2_03 El hombre las compra.
m2_train2_04 ¿Por qué vendemos las sillas verdes?
m2_train2_05 Los libros del hombre no son grandes.
m2_train2_06 ¿Por qué quiere la mujer mi silla roja?
m2_train2_07 ¿Dónde están las casas del hombre?
m2_train2_08 Ana compra las mesas nuevas.
m2_train2_09 Compran mi coche viejo.
m2_train2_10 El hombre ya no las compra.
m2_train2_11 Mi madre no quiere comprar las casas.
m2_train2_12 El niño los compra.
m2_train2_13 Luis no compra un libro.
m2_train2_14 ¿Por qué compra la mujer mi mesa roja?
m2_train2_15 No vendo mis libros grandes.
m2_train2_16 La niña no compra mis sillas viejas.
m2_train2_17 Mi madre no quiere las casas.
m2_train2_18 Luis no quiere vender el libro.
m2_train2_19 La niña ya no compra mis mesas verdes.
m2_train2_20 El hombre quiere mis sillas.
m2_train2_21 Mi madre también los vende.
m2_train2_22 ¿Quién vende los barcos nuevos de la niña?
m2_train2_23 ¿Por qué vende la mujer dos mesas?
m2_train2_24 ¿Quién compra el coche verde de Ana?
m2_train2_25 La mujer tiene el barco de mi hijo.
m2_train2_26 La mujer todavía lo compra.
m2_train2_27 Pedro vende la casa vieja de mi madre.
m2_train2_28 Todavía la queremos vender.
m2_train2_29 Mi hijo no lo compra.
m2_train3_00 Mis coches no son nuevos.
m2_train3_01 El coche de Luis no es rojo.
m2_train3_02 ¿Por qué quieren mis mesas?
m2_train3_03 Ya no compramos mi casa grande.
m2_train3_04 Venden mis casas grandes.
m2_train3_05 Los libros de la mujer son nuevos.
m2_train3_06 No venden las mesas de la niña.
m2_train3_07 La mujer no tiene un barco verde.
m2_train3_08 Ya no la tengo.
m2_train3_09 Ya no tienen las sillas verdes.
m2_train3_10 Tenemos dos sillas viejas.
m2_train3_11 Ana tiene un coche verde.
m2_train3_12 María todavía quiere tres mesas verdes.
m2_train3_13 La silla es grande.
m2_train3_14 Mis coches son grandes.
m2_train3_15 ¿Quién tiene mi barco viejo?
m2_train3_16 Las casas de María son grandes.
m2_train3_17 Tienen la casa verde de Pedro.
m2_train3_18 No quieren la silla de la mujer.
m2_train3_19 Ana las quiere vender.
m2_train3_20 ¿Dónde están los coches rojos?
m2_train3_21 Mi madre vende mi mesa vieja.
m2_train3_22 La mujer quiere dos libros verdes.
m2_train3_23 No vendemos mi mesa roja.
m2_train3_24 Pedro todavía quiere vender mi barco nuevo.
m2_train3_25 No queremos vender las sillas del hombre.
m2_train3_26 Pedro compra una casa grande.
m2_train3_27 El hombre no compra la silla.
m2_train3_28 ¿Quién vende el coche verde?
m2_train3_29 El hombre todavía vende tres libros.
m2_train4_00 ¿Quién vende las sillas nuevas?
m2_train4_01 Los barcos de mi hijo no son rojos.
m2_train4_02 Pedro también quiere un barco.
m2_train4_03 Todavía vendo tres libros viejos.
m2_train4_04 Luis todavía compra tres coches nuevos.
m2_train4_05 El hombre no vende el coche viejo.
m2_train4_06 También venden el barco.
m2_train4_07 Todavía compro un barco grande.
m2_train4_08 ¿Quién vende un coche nuevo?
m2_train4_09 Mi hijo la tiene.
m2_train4_10 Todavía compran las casas.
m2_train4_11 Ya no los venden.
m2_train4_12 Mis libros son viejos.
m2_train4_13 ¿Dónde está mi libro rojo?
m2_train4_14 El hombre compra las mesas viejas.
m2_train4_15 ¿Quién compra una mesa?
m2_train4_16 Las mesas de la mujer no son verdes.
m2_train4_17 ¿Por qué vende Luis un coche?
m2_train4_18 Las casas de María no son rojas.
m2_train4_19 Quieren comprar un coche.
m2_train4_20 ¿Dónde están mis casas?
m2_train4_21 Los barcos de mi hijo son grandes.
m2_train4_22 La niña tiene la casa roja de Pedro.
m2_train4_23 La mujer vende mis barcos nuevos.
m2_train4_24 María tiene tres coches grandes.
m2_train4_25 El libro no es nuevo.
m2_train4_26 Mis coches son nuevos.
m2_train4_27 No tenemos tres barcos verdes.
m2_train4_28 ¿Quién tiene mis barcos?
m2_train4_29 ¿Por qué vendo mi mesa?
m2_train5_00 Compramos mis coches viejos.
m2_train5_01 Mi madre quiere un barco grande.
m2_train5_02 El hombre tiene mi casa.
m2_train5_03 No tienen la casa roja de la niña.
m2_train5_04 Tengo el barco viejo.
m2_train5_05 La mujer no la tiene.
m2_train5_06 ¿Por qué queremos los coches nuevos?
m2_train5_07 ¿Por qué compra Ana una silla verde?
m2_train5_08 Quiero comprar los barcos grandes de Ana.
m2_train5_09 Las sillas son nuevas.
m2_train5_10 También compran las sillas verdes.
m2_train5_11 El hombre no quiere la silla nueva.
m2_train5_12 Mi barco es verde.
m2_train5_13 ¿Quién compra una casa roja?
m2_train5_14 ¿Por qué compra Ana mi casa grande?
m2_train5_15 Ana no los compra.
m2_train5_16 La mujer tiene mis coches rojos.
m2_train5_17 No venden los coches grandes.
m2_train5_18 La niña no vende mis sillas viejas.
m2_train5_19 También vendemos tres barcos nuevos.
m2_train5_20 Las casas no son grandes.
m2_train5_21 Luis no vende dos casas viejas.
m2_train5_22 ¿Por qué quiere Luis mi coche rojo?
m2_train5_23 No compramos mi casa nueva.
m2_train5_24 ¿Por qué compra la niña los coches?
m2_train5_25 También quiero vender mis mesas.
m2_train5_26 Quieren comprar el libro verde.
m2_train5_27 ¿Por qué compra Pedro la casa verde?
m2_train5_28 La silla es vieja.
m2_train5_29 No vendemos tres coches.
m2_train6_00 El hombre vende la mesa de Luis.
m2_train6_01 Vendo un libro viejo.
m2_train6_02 El niño no quiere vender el coche.
m2_train6_03 ¿Quién compra mi coche?
m2_train6_04 ¿Quién compra mi mesa?
m2_train6_05 María también tiene el libro nuevo.
m2_train6_06 Pedro compra las sillas grandes de Pedro.
m2_train6_07 No tienen mis mesas rojas.
m2_train6_08 Quiero el barco viejo.
m2_train6_09 Mi madre todavía la quiere vender.
m2_train6_10 También tenemos una casa.
m2_train6_11 ¿Quién compra dos casas nuevas?
m2_train6_12 ¿Por qué quiero los coches del niño?
m2_train6_13 Tenemos un libro viejo.
m2_train6_14 El libro de Luis no es viejo.
m2_train6_15 ¿Por qué vendo tres coches nuevos?
m2_train6_16 Las sillas son rojas.
m2_train6_17 Pedro quiere las casas nuevas.
m2_train6_18 El niño no los tiene.
m2_train6_19 El niño vende dos coches.
m2_train6_20 ¿Dónde está el barco verde del niño?
m2_train6_21 ¿Por qué quiero mis coches verdes?
m2_train6_22 La silla del niño es vieja.
m2_train6_23 ¿Quién quiere vender una mesa vieja?
m2_train6_24 No queremos mis barcos viejos.
m2_train6_25 Compramos tres libros rojos.
m2_train6_26 La casa es roja.
m2_train6_27 ¿Quién quiere mi mesa verde?
m2_train6_28 Mi libro es rojo.
m2_train6_29 ¿Quién quiere comprar las casas?
m3_train0_00 No tengo dos sillas.
m3_train0_01 Ana no compra dos barcos nuevos.
m3_train0_02 Mis libros no son nuevos.
m3_train0_03 La mesa de Ana no es vieja.
m3_train0_04 La silla de María no es vieja.
m3_train0_05 ¿Por qué queremos dos mesas?
m3_train0_06 El hombre ya no quiere vender una casa.
m3_train0_07 Queremos la mesa de mi hijo.
m3_train0_08 Mi madre la vende.
m3_train0_09 Vendemos los libros grandes de mi madre.
m3_train0_10 ¿Quién compra la silla grande de Pedro?
m3_train0_11 Los coches de María son viejos.
m3_train0_12 Tengo dos casas verdes.
m3_train0_13 La niña no tiene una casa.
m3_train0_14 Mis barcos no son nuevos.
m3_train0_15 ¿Por qué compra María una silla?
m3_train0_16 Quiero tres mesas nuevas.
m3_train0_17 ¿Quién quiere comprar las casas viejas?
m3_train0_18 Compro las mesas viejas de mi hijo.
m3_train0_19 La mesa del hombre no es roja.
m3_train0_20 ¿Por qué vendo mi mesa vieja?
m3_train0_21 La niña vende dos coches verdes.
m3_train0_22 La mujer lo tiene.
m3_train0_23 Todavía quieren la silla de mi hijo.
m3_train0_24 María no vende tres mesas.
m3_train0_25 No vendo dos libros viejos.
m3_train0_26 No venden una casa nueva.
m3_train0_27 Mis libros son nuevos.
m3_train0_28 Ana tiene la casa de Luis.
m3_train0_29 ¿Quién vende la silla de la niña?
m3_train1_00 ¿Dónde está el libro viejo de la mujer?
m3_train1_01 El barco de Luis es viejo.
m3_train1_02 No quiero vender el barco grande de Luis.
m3_train1_03 ¿Por qué compramos tres libros?
m3_train1_04 Quieren vender mis coches grandes.
m3_train1_05 El niño todavía vende mis casas verdes.
m3_train1_06 Las mesas de Ana son nuevas.
m3_train1_07 Todavía tengo mis coches.
m3_train1_08 ¿Quién vende el libro?
m3_train1_09 La mujer quiere vender mi coche grande.
m3_train1_10 Vendo la mesa nueva de la niña.
m3_train1_11 ¿Por qué quiere el hombre mis libros rojos?
m3_train1_12 ¿Por qué quiere María los barcos verdes?
m3_train1_13 El barco de Ana es nuevo.
m3_train1_14 Vendo una casa verde.
m3_train1_15 El hombre todavía quiere comprar mi casa roja.
m3_train1_16 Mi libro no es viejo.
m3_train1_17 María vende mi casa.
m3_train1_18 Las casas son rojas.
m3_train1_19 ¿Dónde está mi casa verde?
m3_train1_20 Todavía la queremos comprar.
m3_train1_21 ¿Quién tiene mis mesas grandes?
m3_train1_22 María ya no compra las sillas de Luis.
m3_train1_23 María compra un coche nuevo.
m3_train1_24 No tengo mis coches.
m3_train1_25 ¿Por qué compra mi hijo los coches viejos?
m3_train1_26 No vendemos un barco rojo.
m3_train1_27 Tengo los libros viejos.
m3_train1_28 ¿Dónde está mi mesa verde?
m3_train1_29 Luis no vende dos sillas.
m3_train2_00 Mi madre no quiere vender una silla roja.
m3_train2_01 ¿Dónde están los coches de María?
m3_train2_02 No tienen el libro.
m3_train2_03 No tienen mis barcos rojos.
m3_train2_04 El barco de mi hijo es verde.
m3_train2_05 La mujer los vende.
m3_train2_06 ¿Quién vende un libro rojo?
m3_train2_07 También tenemos mis barcos nuevos.
m3_train2_08 Pedro no lo quiere vender.
m3_train2_09 Las casas de mi hijo no son viejas.
m3_train2_10 ¿Dónde está mi casa vieja?
m3_train2_11 También vendo mi libro.
m3_train2_12 La mujer quiere una mesa grande.
m3_train2_13 También queremos comprar mi silla.
m3_train2_14 Quieren comprar el barco nuevo de mi madre.
m3_train2_15 ¿Por qué vende el niño mi mesa?
m3_train2_16 No compran las casas nuevas de la niña.
m3_train2_17 No compramos el coche grande.
m3_train2_18 Mis mesas no son rojas.
m3_train2_19 Mi madre todavía compra tres mesas nuevas.
m3_train2_20 ¿Quién compra los coches de mi madre?
m3_train2_21 Quiero los barcos grandes.
m3_train2_22 María no quiere vender mis libros verdes.
m3_train2_23 ¿Quién quiere las mesas nuevas?
m3_train2_24 Ana compra la silla.
m3_train2_25 La silla no es grande.
m3_train2_26 Tienen los barcos nuevos de María.
m3_train2_27 No compro las casas verdes de mi madre.
m3_train2_28 ¿Dónde están los libros nuevos de Luis?
m3_train2_29 ¿Por qué quiere Luis la silla nueva?
m3_train3_00 ¿Quién vende el libro verde de mi hijo?
m3_train3_01 Mis mesas son rojas.
m3_train3_02 ¿Por qué compro mi coche?
m3_train3_03 El coche no es viejo.
m3_train3_04 El hombre compra tres sillas nuevas.
m3_train3_05 El libro es rojo.
m3_train3_06 No la quiero comprar.
m3_train3_07 Tienen las mesas rojas.
m3_train3_08 ¿Dónde está el barco de María?
m3_train3_09 No vendo los coches grandes de Pedro.
m3_train3_10 Las sillas de mi madre no son verdes.
m3_train3_11 El libro de mi hijo es viejo.
m3_train3_12 ¿Dónde está la casa verde de Ana?
m3_train3_13 Mi libro es viejo.
m3_train3_14 Compran mi libro verde.
m3_train3_15 La mujer no quiere los barcos viejos.
m3_train3_16 Pedro también quiere vender mi coche nuevo.
m3_train3_17 Ana todavía vende mis sillas grandes.
m3_train3_18 ¿Por qué compra Pedro una casa?
m3_train3_19 La niña compra los coches de María.
m3_train3_20 El libro de la mujer es verde.
m3_train3_21 Luis ya no compra tres barcos nuevos.
m3_train3_22 El hombre quiere el coche de Ana.
m3_train3_23 Mi mesa es grande.
m3_train3_24 Ya no quieren los libros grandes.
m3_train3_25 Quieren el coche viejo.
m3_train3_26 Ana no quiere comprar la silla roja.
m3_train3_27 Compramos el coche del niño.
m3_train3_28 La casa es verde.
m3_train3_29 Todavía lo quieren comprar.
m3_train4_00 Los coches de Ana son grandes.
m3_train4_01 ¿Por qué vende Pedro un libro grande?
m3_train4_02 No compro mis casas verdes.
m3_train4_03 Queremos el barco rojo de María.
m3_train4_04 ¿Por qué vende mi madre una casa nueva?
m3_train4_05 Mi madre los vende.
m3_train4_06 Mi hijo no las compra.
m3_train4_07 ¿Quién tiene la casa grande de María?
m3_train4_08 ¿Dónde está mi mesa vieja?
m3_train4_09 Pedro ya no compra mis libros nuevos.
m3_train4_10 Los coches no son nuevos.
m3_train4_11 Ya no tienen mi mesa verde.
m3_train4_12 El hombre quiere los barcos de Ana.
m3_train4_13 Los coches de la niña no son grandes.
m3_train4_14 ¿Por qué compro tres sillas?
m3_train4_15 La mujer quiere vender el libro viejo.
m3_train4_16 Vendemos mi mesa grande.
m3_train4_17 María tiene mis libros.
m3_train4_18 ¿Dónde están los libros grandes de Luis?
m3_train4_19 ¿Dónde están mis libros rojos?
m3_train4_20 Luis tiene las casas.
m3_train4_21 Vendo un coche rojo.
m3_train4_22 ¿Por qué vendemos mi coche grande?
m3_train4_23 El coche del niño no es grande.
m3_train4_24 ¿Dónde están las sillas de Pedro?
m3_train4_25 El niño todavía quiere mis barcos nuevos.
m3_train4_26 El hombre lo quiere comprar.
m3_train4_27 ¿Quién quiere comprar los libros grandes?
m3_train4_28 ¿Quién vende una mesa?
m3_train4_29 Ya no compramos una casa.
m3_train5_00 El hombre compra mi coche verde.
m3_train5_01 María todavía vende tres sillas nuevas.
m3_train5_02 Ana compra los barcos viejos.
m3_train5_03 ¿Quién tiene mi barco verde?
m3_train5_04 Tienen el coche viejo de María.
m3_train5_05 Los barcos de María no son nuevos.
m3_train5_06 No venden una mesa grande.
m3_train5_07 Mi hijo todavía las vende.
m3_train5_08 Luis no quiere una casa vieja.
m3_train5_09 El coche de mi madre es grande.
m3_train5_10 No quieren el coche.
m3_train5_11 La mesa es nueva.
m3_train5_12 Pedro compra la mesa nueva.
m3_train5_13 Quieren vender los coches viejos de la niña.
m3_train5_14 Las casas de la niña son nuevas.
m3_train5_15 Mi madre no tiene mi barco grande.
m3_train5_16 Mi madre vende tres barcos rojos.
m3_train5_17 El hombre también quiere comprar el coche rojo.
m3_train5_18 También tenemos la casa verde de María.
m3_train5_19 ¿Quién compra tres mesas viejas?
m3_train5_20 También la quieren comprar.
m3_train5_21 Vendo dos mesas nuevas.
m3_train5_22 Ana no compra el libro de la mujer.
m3_train5_23 El hombre tiene mis libros verdes.
m3_train5_24 Mi hijo tiene mis libros nuevos.
m3_train5_25 No queremos comprar una casa vieja.
m3_train5_26 Mis casas no son viejas.
m3_train5_27 La silla del hombre no es nueva.
m3_train5_28 La mujer no los vende.
m3_train5_29 Mi coche no es rojo.
m3_train6_00 Ya no vendemos mi libro nuevo.
m3_train6_01 ¿Dónde está el coche de mi hijo?
m3_train6_02 ¿Dónde está mi silla roja?
m3_train6_03 Mis sillas son viejas.
m3_train6_04 Los coches no son viejos.
m3_train6_05 La niña las tiene.
m3_train6_06 Ya no compro los barcos viejos.
m3_train6_07 ¿Dónde está la mesa verde de Ana?
m3_train6_08 María tiene los coches nuevos de la niña.
m3_train6_09 Todavía venden el barco grande del niño.
m3_train6_10 Mis coches son rojos.
m3_train6_11 Luis no compra los libros de Luis.
m3_train6_12 ¿Por qué compra María las sillas nuevas?
m3_train6_13 También tengo mi libro verde.
m3_train6_14 Venden la casa de Ana.
m3_train6_15 María todavía quiere comprar mis barcos rojos.
m3_train6_16 La silla es verde.
m3_train6_17 No compran los libros nuevos del niño.
m3_train6_18 No compro los barcos del niño.
m3_train6_19 Luis quiere comprar las casas de Pedro.
m3_train6_20 ¿Dónde están los barcos grandes?
m3_train6_21 ¿Dónde está el libro nuevo?
m3_train6_22 María todavía los vende.
m3_train6_23 ¿Por qué quiere Pedro una casa roja?
m3_train6_24 Ya no queremos comprar dos mesas viejas.
m3_train6_25 María no vende los libros grandes.
m3_train6_26 Quieren mis mesas nuevas.
m3_train6_27 El libro de Pedro es viejo.
m3_train6_28 Las casas no son nuevas.
m3_train6_29 El niño también vende el libro.
m4_train0_00 ¿Dónde están mis coches?
m4_train0_01 El hombre tiene una mesa nueva.
m4_train0_02 No compran un libro.
m4_train0_03 Los barcos no son rojos.
m4_train0_04 El niño quiere comprar mis casas grandes.
m4_train0_05 ¿Quién tiene el barco de la mujer?
m4_train0_06 Tengo tres mesas grandes.
m4_train0_07 ¿Quién tiene un barco grande?
m4_train0_08 María todavía quiere comprar las sillas de Pedro.
m4_train0_09 El hombre ya no la compra.
m4_train0_10 El coche de la niña es rojo.
m4_train0_11 Los barcos del hombre son grandes.
m4_train0_12 Tenemos el libro de mi hijo.
m4_train0_13 Mis coches son verdes.
m4_train0_14 El niño no las compra.
m4_train0_15 ¿Por qué quiero la casa verde de María?
m4_train0_16 El hombre la vende.
m4_train0_17 No tenemos mis libros verdes.
m4_train0_18 Mi madre lo compra.
m4_train0_19 ¿Dónde está la casa grande de Luis?
m4_train0_20 María quiere vender el barco verde.
m4_train0_21 El hombre también quiere mis casas grandes.
m4_train0_22 El hombre no quiere mis sillas.
m4_train0_23 La niña no quiere las casas rojas.
m4_train0_24 El libro de María es viejo.
m4_train0_25 ¿Quién vende las sillas del niño?
m4_train0_26 El hombre también compra una mesa grande.
m4_train0_27 El hombre no tiene mis libros viejos.
m4_train0_28 La mesa del niño es nueva.
m4_train0_29 No vendemos las casas.
m4_train1_00 Tenemos la mesa vieja del niño.
m4_train1_01 ¿Dónde están las casas de Luis?
m4_train1_02 ¿Quién compra tres libros?
m4_train1_03 Mi hijo todavía las compra.
m4_train1_04 ¿Dónde están las sillas de María?
m4_train1_05 Pedro todavía lo tiene.
m4_train1_06 No tenemos la mesa grande.
m4_train1_07 El hombre compra las sillas rojas.
m4_train1_08 ¿Por qué compro el libro del niño?
m4_train1_09 ¿Quién quiere los libros nuevos?
m4_train1_10 Luis compra la casa.
m4_train1_11 ¿Quién vende la casa grande del niño?
m4_train1_12 Mi hijo quiere la mesa.
m4_train1_13 Queremos vender una casa verde.
m4_train1_14 Mis libros no son grandes.
m4_train1_15 No queremos vender dos barcos.
m4_train1_16 Todavía tienen mis casas.
m4_train1_17 Ya no queremos la mesa nueva de María.
m4_train1_18 La casa del niño es grande.
m4_train1_19 El hombre no tiene una silla.
m4_train1_20 Quieren las sillas viejas.
m4_train1_21 No tienen las sillas verdes de la mujer.
m4_train1_22 Vendo el barco viejo de María.
m4_train1_23 También tengo dos mesas nuevas.
m4_train1_24 El niño la quiere vender.
m4_train1_25 No venden las mesas.
m4_train1_26 Quiero vender las mesas.
m4_train1_27 La mujer no vende una silla.
m4_train1_28 El hombre tiene un barco verde.
m4_train1_29 La silla de Ana no es grande.
m4_train2_00 El barco de la mujer no es verde.
m4_train2_01 No queremos vender mis mesas.
m4_train2_02 El niño los tiene.
m4_train2_03 Luis compra una mesa vieja.
m4_train2_04 ¿Quién la quiere vender?
m4_train2_05 La mujer las tiene.
m4_train2_06 La mesa de Pedro es verde.
m4_train2_07 ¿Quién quiere vender el libro?
m4_train2_08 Mi hijo lo quiere vender.
m4_train2_09 El niño compra mi mesa.
m4_train2_10 Venden mis mesas grandes.
m4_train2_11 María no la compra.
m4_train2_12 ¿Quién quiere vender dos libros?
m4_train2_13 No compro un barco verde.
m4_train2_14 ¿Dónde están las casas viejas?
m4_train2_15 La mesa es vieja.
m4_train2_16 Pedro no compra los barcos grandes.
m4_train2_17 Los barcos de la niña no son nuevos.
m4_train2_18 Ya no los quiero comprar.
m4_train2_19 Ya no tenemos mi barco nuevo.
m4_train2_20 ¿Dónde está el barco viejo de mi madre?
m4_train2_21 ¿Dónde están mis sillas grandes?
m4_train2_22 Mi madre vende mi libro nuevo.
m4_train2_23 ¿Quién compra mi libro viejo?
m4_train2_24 Todavía queremos vender mis libros grandes.
m4_train2_25 No queremos mi libro.
m4_train2_26 Mi hijo vende un coche.
m4_train2_27 ¿Quién compra mis libros viejos?
m4_train2_28 Compro un barco nuevo.
m4_train2_29 Ana también tiene la casa roja.
m4_train3_00 Ana vende la silla.
m4_train3_01 No compro la casa de la niña.
m4_train3_02 ¿Por qué compramos mi barco verde?
m4_train3_03 No vendemos mi libro.
m4_train3_04 No tengo mi casa nueva.
m4_train3_05 Todavía compro la casa.
m4_train3_06 Pedro compra mi coche nuevo.
m4_train3_07 La silla no es nueva.
m4_train3_08 Ana vende la mesa vieja de María.
m4_train3_09 El niño ya no la tiene.
m4_train3_10 No compran una mesa nueva.
m4_train3_11 No compramos mi barco.
m4_train3_12 Luis quiere un libro.
m4_train3_13 ¿Quién compra las sillas?
m4_train3_14 También compramos un barco nuevo.
m4_train3_15 Vendo las mesas grandes.
m4_train3_16 Compran el libro rojo.
m4_train3_17 Todavía venden un libro verde.
m4_train3_18 No tengo mis sillas.
m4_train3_19 No tenemos los barcos.
m4_train3_20 El hombre todavía tiene un libro verde.
m4_train3_21 Venden un coche grande.
m4_train3_22 ¿Dónde está el coche rojo de Ana?
m4_train3_23 Los libros de mi hijo no son rojos.
m4_train3_24 ¿Por qué quiere Luis los barcos?
m4_train3_25 El coche de Pedro es rojo.
m4_train3_26 La niña compra las casas nuevas.
m4_train3_27 El niño ya no tiene tres casas nuevas.
m4_train3_28 El hombre quiere dos casas.
m4_train3_29 Compramos una mesa nueva.
m4_train4_00 Luis quiere vender dos barcos viejos.
m4_train4_01 Mi hijo no vende mi libro viejo.
m4_train4_02 El niño no compra una casa.
m4_train4_03 Queremos la casa nueva.
m4_train4_04 Mi madre todavía tiene mi barco.
m4_train4_05 También venden el libro nuevo.
m4_train4_06 La niña tiene las sillas verdes de Ana.
m4_train4_07 La niña todavía quiere mi silla.
m4_train4_08 La mujer también tiene mis libros viejos.
m4_train4_09 Los barcos no son nuevos.
m4_train4_10 Mi hijo ya no lo tiene.
m4_train4_11 Mi madre ya no compra el barco rojo.
m4_train4_12 Mi madre no quiere vender mis sillas.
m4_train4_13 ¿Por qué venden mis coches?
m4_train4_14 Tengo el barco grande.
m4_train4_15 No queremos vender dos mesas grandes.
m4_train4_16 Pedro ya no compra tres casas verdes.
m4_train4_17 María tiene mis libros rojos.
m4_train4_18 Todavía compramos una casa roja.
m4_train4_19 ¿Quién compra tres barcos grandes?
m4_train4_20 La mujer no las tiene.
m4_train4_21 Mi madre las tiene.
m4_train4_22 Mi madre no la quiere vender.
m4_train4_23 Todavía venden mis casas viejas.
m4_train4_24 Mis mesas son viejas.
m4_train4_25 ¿Dónde está la casa del niño?
m4_train4_26 Luis quiere las sillas grandes.
m4_train4_27 Ya no vendo el coche viejo.
m4_train4_28 El hombre no los compra.
m4_train4_29 Mi hijo lo compra.
m4_train5_00 El libro de Pedro no es rojo.
m4_train5_01 ¿Dónde está mi barco nuevo?
m4_train5_02 María también vende el libro grande.
m4_train5_03 Ya no tienen la silla.
m4_train5_04 Mi madre no vende mis libros verdes.
m4_train5_05 La mesa de mi madre es grande.
m4_train5_06 Venden las mesas rojas.
m4_train5_07 ¿Dónde está la mesa roja del niño?
m4_train5_08 No compro tres libros viejos.
m4_train5_09 Queremos vender dos barcos nuevos.
m4_train5_10 Mi mesa es verde.
m4_train5_11 Todavía tienen las sillas nuevas.
m4_train5_12 Quieren los libros de mi madre.
m4_train5_13 El niño no quiere mi casa roja.
m4_train5_14 No vendo el coche verde de la mujer.
m4_train5_15 María no quiere comprar tres sillas.
m4_train5_16 Ya no quieren comprar el libro.
m4_train5_17 María no la tiene.
m4_train5_18 Luis no lo quiere comprar.
m4_train5_19 Ya no compro tres sillas.
m4_train5_20 Mi hijo no tiene mis mesas rojas.
m4_train5_21 No compro la casa nueva de María.
m4_train5_22 Tenemos tres coches nuevos.
m4_train5_23 María compra el barco rojo de la niña.
m4_train5_24 El libro de mi hijo no es rojo.
m4_train5_25 María no compra el coche verde.
m4_train5_26 El niño compra las sillas de mi madre.
m4_train5_27 Vendemos una casa vieja.
m4_train5_28 Ya no vendemos una mesa vieja.
m4_train5_29 El hombre compra tres coches grandes.
m4_train6_00 Quieren mi mesa grande.
m4_train6_01 ¿Por qué queremos mis casas rojas?
m4_train6_02 Los barcos de Pedro no son verdes.
m4_train6_03 No tienen mi casa nueva.
m4_train6_04 Luis tiene mis sillas rojas.
m4_train6_05 La niña quiere mi mesa.
m4_train6_06 No venden un coche rojo.
m4_train6_07 Ana quiere vender una mesa vieja.
m4_train6_08 El hombre vende tres coches verdes.
m4_train6_09 La mujer las compra.
m4_train6_10 Tienen un coche nuevo.
m4_train6_11 La niña no vende las mesas de María.
m4_train6_12 No compro la mesa de mi madre.
m4_train6_13 Pedro quiere los libros nuevos de mi madre.
m4_train6_14 ¿Dónde está la casa grande?
m4_train6_15 María no compra mi libro.
m4_train6_16 Mi barco no es rojo.
m4_train6_17 No vendo las casas verdes.
m4_train6_18 La mujer no las compra.
m4_train6_19 Pedro no los tiene.
m4_train6_20 ¿Quién quiere comprar mi casa grande?
m4_train6_21 El niño no las vende.
m4_train6_22 El niño no quiere los coches grandes.
m4_train6_23 No tenemos las mesas de Ana.
m4_train6_24 ¿Quién tiene la casa grande de mi hijo?
m4_train6_25 No venden un coche verde.
m4_train6_26 El hombre quiere los barcos de Pedro.
m4_train6_27 No venden tres barcos grandes.
m4_train6_28 Ana ya no compra mis casas grandes.
m4_train6_29 ¿Por qué compramos un libro?
